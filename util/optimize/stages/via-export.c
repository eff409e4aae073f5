// SPDX-License-Identifier: GPL-2.0
#include "util/base/words.h"
#include "util/optimize/recipe/export.h"
#include "util/optimize/stages/sources.h"
#include "util/optimize/stages/via-export.h"
#include "util/symbol/elf-file.h"

int via_export__prepare(struct workspace *space, const struct build *build, struct error *err)
{
	struct result result = {};
	struct export_request request = {
		.result = &result,
		.from = build->result,
		.to = space->request->export,
		.recorded = build->recorded,
		.recorded_by = &space->exported_for,
		/* The first build must write its programs, even in a tree that is up to date. */
		.relink = build == &space->plain->subject.build && !space->builder.first_end &&
					  !space->is_resumed ?
				  space->builder.start :
				  0,
	};
	int ret = build->result ? result__read(&result, build->result, err) : 0;

	if (!ret)
		ret = export__write(&request, err);
	if (!ret && !realpath(request.to, space->builder.inputs.ours.str))
		ret = error__errno(err, "%s: %m", request.to);
	result__exit(&result);
	return ret;
}

/* Each compiler signs its objects, and the C library's start-up code adds GCC's signature to any. */
static void identify_program(struct toolchain *toolchain, const char *path)
{
	struct cursor comments = {};
	struct elf_file *file;
	const char *comment;

	if (elf_file__open(path, &file, NULL))
		return;
	if (!elf_file__read(file, WORDS(".comment"), &comments, 1, NULL)) {
		while (!cursor__string(&comments, &comment, NULL)) {
			struct toolchain signer = toolchain__from_signature(comment);

			if (signer.compiler > toolchain->compiler ||
			    (signer.compiler == toolchain->compiler &&
			     signer.release > toolchain->release))
				*toolchain = signer;
		}
	}
	elf_file__close(file);
}

int via_export__identify(struct workspace *space, struct error *err)
{
	const struct snapshot *snapshot = &space->plain->subject.snapshot;

	for (size_t i = 0; i < snapshot->paths.nr; i++)
		identify_program(&space->exported_for, snapshot__copy(snapshot, i).str);
	if (space->exported_for.compiler)
		return 0;
	return error__set(
		err, -EINVAL,
		"no program that the benchmark uses says that GCC, Clang or rustc built it; have the build keep the section .comment");
}

int via_export__list_calls(struct workspace *space, struct build *recorded, struct error *err)
{
	const char *root = space->builder.scratch.root.str;
	int ret = 0;

	vec__for_each(&space->plain->subject.snapshot.paths, program) {
		struct sources sources = {};

		sources__read(&sources, *program, NULL);
		vec__for_each(sources.has_rust ? &sources.files.strings : &sources.units.strings,
			      unit) {
			struct journal_entry *call;

			if (sources.has_rust && !path__below(*unit, root))
				continue;
			call = vec__add(&recorded->journal);
			call->toolchain = space->exported_for;
			texts__add(&call->sources, "%s", *unit);
		}
		/* What a build has written may be generated. Any other change since the first is an edit. */
		vec__for_each(&sources.files.strings, file)
			if (!ret && path__below(*file, root))
				ret = inputs__watch(&space->builder.inputs, *file, root,
						    recorded->start, space->builder.first_end, err);
		sources__exit(&sources);
	}
	if (ret || recorded->journal.nr)
		return ret;
	return error__set(
		err, -EINVAL,
		"the build for profiling has no debug information; have --build take its flags from %s, build everything again and strip nothing",
		space->request->export);
}

void via_export__restore(struct workspace *space)
{
	struct build existing = { .result = space->request->folder };

	via_export__prepare(space, &existing, NULL);
}
