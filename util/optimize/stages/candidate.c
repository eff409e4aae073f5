// SPDX-License-Identifier: GPL-2.0
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/convert/emit.h"
#include "util/optimize/drift/move.h"
#include "util/optimize/stages/candidate.h"
#include "util/optimize/recipe/result.h"
#include "util/toolchain/linker.h"

struct candidate {
	struct training *training;
	struct result result;
	const struct trained *binaries[RESULT_MAX_PROFILES]; /* for each of result.profiles */
	struct strtab listed; /* the absolute paths of the files that have an entry */
};

/* List the file that @converted describes, as a profile of @trained for @toolchain. */
static void candidate__list_profile(struct candidate *candidate, const struct trained *trained,
				    const struct toolchain *toolchain,
				    const struct converted *converted)
{
	struct result *result = &candidate->result;
	struct result_profile *profile;

	candidate->binaries[result->profiles.nr] = trained;
	profile = vec__add(&result->profiles);
	profile->toolchain = *toolchain;
	profile->name = xstrdup(basename(converted->path));
	variant__add_flags(result->variant, toolchain, converted->build.traits, &profile->flags);
	producer__add_options(&converted->build, &profile->options);
	if (profile->options.nr)
		words__add(&profile->options, WORDS(linker__choice_for(trained->binary->file)));
}

static int candidate__add_profile(struct candidate *candidate, const struct trained *trained,
				  const char *folder, struct error *err)
{
	const struct training *training = candidate->training;
	const struct toolchain *built = &trained->profile.build.toolchain;
	const struct toolchain *toolchain = sources__toolchain(&trained->sources, built,
							       &training->build->journal);

	if (!toolchain) {
		messages__warn(
			training->messages,
			"%s gets no profile: its hot code is from %s, which the build did not run",
			trained->ran_as, compiler__name(built->compiler));
		return 0;
	}
	candidate__list_profile(candidate, trained, toolchain, &trained->profile);
	return path__copy(trained->profile.path,
			  path__format("%s/%s", folder, basename(trained->profile.path)).str, err);
}

/*
 * A binary may also have code from @compiler, as a Rust program has C code from its build scripts.
 * If that ran, it gets a profile of its own: app.prof has app@gcc.afdo beside it.
 */
static int candidate__add_minor_profile(struct candidate *candidate, const struct trained *trained,
					enum compiler compiler, const char *folder,
					struct error *err)
{
	const struct toolchain *toolchain =
		sources__toolchain(&trained->sources, &(struct toolchain){ .compiler = compiler },
				   &candidate->training->build->journal);
	const char *name = basename(trained->profile.path);
	struct convert_options opts = {};
	struct converted converted;
	struct path path;
	int ret;

	if (!toolchain || compiler == trained->profile.build.toolchain.compiler ||
	    candidate->result.profiles.nr == RESULT_MAX_PROFILES)
		return 0;
	convert_options__set_compiler(&opts, toolchain);
	/* The go command finds a program's profile by the name without the compiler. */
	path = path__format("%s/%.*s%s%s%s", folder, (int)(strrchr(name, '.') - name), name,
			    compiler == COMPILER_GO ? "" : "@",
			    compiler == COMPILER_GO ? "" : toolchain__key(toolchain),
			    compiler__profile_suffix(compiler));
	opts.output = path.str;
	ret = training__convert(candidate->training, trained, opts, &converted, err);
	if (ret)
		return ret == -ENODATA ? 0 : ret;
	if (compiler != COMPILER_GO)
		toolchain = sources__toolchain(&trained->sources, &converted.build.toolchain,
					       &candidate->training->build->journal);
	candidate__list_profile(candidate, trained, toolchain, &converted);
	messages__note(candidate->training->messages,
		       "%s also has code from %s, which gets the profile %s.",
		       basename(trained->ran_as), compiler__name(compiler), basename(path.str));
	converted__exit(&converted);
	return 0;
}

static void candidate__add_entry(struct candidate *candidate, struct result_entry entry,
				 const char *key)
{
	entry.key = xstrdup(key);
	vec__push(&candidate->result.entries, entry);
}

/* List a source of @call or, with NULL, an included file. */
static void candidate__add_file(struct candidate *candidate, const struct journal_entry *call,
				const char *path)
{
	enum entry_kind kind = call ? ENTRY_SOURCE : ENTRY_INCLUDE;
	const char *key = result__key(path, candidate->training->builder->scratch.root.str);
	struct result_entry entry = { .kind = kind };

	/* A source that the build has removed again is listed all the same. */
	if (strtab__find(&candidate->listed, path) || strchr(key, '\n') ||
	    (source__checksum(path, &entry.checksum) && kind != ENTRY_SOURCE))
		return;
	for (size_t i = 0; i < candidate->result.profiles.nr; i++) {
		const struct sources *sources = &candidate->binaries[i]->sources;

		/* Each of the compilers that built one binary has its own profile. */
		if (call &&
		    call->toolchain.compiler != candidate->result.profiles.v[i].toolchain.compiler)
			continue;
		if (strtab__find(&sources->units, path) ||
		    (sources->has_rust && !strcmp(key, CARGO_LOCK)) ||
		    ((kind == ENTRY_INCLUDE || sources->has_rust || sources->has_go) &&
		     strtab__find(&sources->files, path)))
			entry.profiles |= 1ULL << i;
	}
	strtab__intern(&candidate->listed, path);
	candidate__add_entry(candidate, entry, key);
}

static void candidate__add_output(struct candidate *candidate, const char *path, u64 profiles)
{
	const char *name = basename(path);

	vec__for_each(&candidate->result.entries, known) {
		if (known->kind == ENTRY_LINK && !strcmp(known->key, name)) {
			known->profiles |= profiles;
			return;
		}
	}
	if (profiles && !strchr(name, '\n'))
		candidate__add_entry(
			candidate, (struct result_entry){ ENTRY_LINK, .profiles = profiles }, name);
}

/* With LTO the link generates the code, and needs the profile too. */
static void candidate__add_link(struct candidate *candidate, const struct journal_entry *call)
{
	char text[BUILD_ID_TEXT_SIZE];
	u64 profiles = 0;

	for (size_t i = 0; i < candidate->result.profiles.nr; i++)
		if (!strcmp(build_id__text(&candidate->binaries[i]->id, text), call->build_id.v[0]))
			profiles |= 1ULL << i;
	candidate__add_output(candidate, call->output.v[0], profiles);
}

/* Whether @call compiled its @source to @object. Without -o, that is named after the source. */
static bool call_made(const struct journal_entry *call, const char *source, const char *object)
{
	const char *name = basename(object), *dot = strrchr(name, '.');

	if (call->output.nr)
		return !strcmp(call->output.v[0], object);
	return dot && !strncmp(basename(source), name, dot + 1 - name);
}

/*
 * Bitcode and precompiled modules are made by one call and turned into code by another. Both get the
 * same profiles, though DWARF names either the source or the intermediate file @path.
 */
static void candidate__add_intermediate(struct candidate *candidate, const char *path)
{
	const struct training *training = candidate->training;
	u64 profiles = 0;

	strtab__intern(&candidate->listed, path);
	for (size_t i = 0; i < candidate->result.profiles.nr; i++)
		if (strtab__find(&candidate->binaries[i]->sources.units, path))
			profiles |= 1ULL << i;
	vec__for_each(&training->build->journal, call) {
		vec__for_each(&call->sources, source) {
			if (!call_made(call, *source, path))
				continue;
			vec__for_each(&candidate->result.entries, entry)
				if (!strcmp(entry->key,
					    result__key(*source,
							training->builder->scratch.root.str)))
					profiles = entry->profiles |= profiles;
		}
	}
	candidate__add_output(candidate, path, profiles);
}

static void candidate__list_files(struct candidate *candidate, const struct journal *plain)
{
	const struct training *training = candidate->training;

	vec__for_each(&training->build->journal, call) {
		vec__for_each(&call->sources, source)
			candidate__add_file(candidate, call, *source);
		if (call->build_id.nr)
			candidate__add_link(candidate, call);
	}
	vec__for_each(&training->build->journal, call)
		for (size_t i = 0; !call->links && !call->sources.nr && i < call->objects.nr; i++)
			candidate__add_intermediate(candidate, call->objects.v[i]);
	vec__for_each(plain, call)
		vec__for_each(&call->sources, source)
			candidate__add_file(candidate, call, *source);
	for (size_t i = 0; i < candidate->result.profiles.nr; i++)
		vec__for_each(&candidate->binaries[i]->sources.files.strings, file)
			if (path__below(*file, training->builder->scratch.root.str))
				candidate__add_file(candidate, NULL, *file);
	candidate__add_file(
		candidate, NULL,
		path__format("%s/" CARGO_LOCK, training->builder->scratch.root.str).str);
}

/* Write the hashes of the lines that the profile @index in @folder is for. */
static int candidate__add_lines(struct candidate *candidate, size_t index, const char *folder,
				struct error *err)
{
	const struct trained *trained = candidate->binaries[index];
	struct path path = path__format("%s/%s", folder, candidate->result.profiles.v[index].name);
	struct path lines = path__format("%s" LINES_SUFFIX, path.str);
	struct anchored_profile anchored = {};
	struct source_index sources = {};
	int ret;

	if (!candidate->training->command)
		return path__copy(path__format("%s" LINES_SUFFIX, trained->profile.path).str,
				  lines.str, err);
	ret = anchored_profile__read(&anchored, path.str, err) ?:
		      trained__index_sources(trained, candidate->training, &sources, err);
	if (!ret)
		ret = anchored_profile__anchor(&anchored, trained->binary, &sources, err) ?:
			      anchored_profile__write_lines(&anchored, lines.str, err);
	source_index__exit(&sources);
	anchored_profile__exit(&anchored);
	return ret;
}

/* Where none of a profile's code is below the project's folder, its drift cannot be weighed. */
static void result__list_lines(struct result *result, const char *folder)
{
	for (size_t i = 0; i < result->profiles.nr; i++) {
		struct path path = path__format("%s/%s" LINES_SUFFIX, folder,
						result->profiles.v[i].name);
		struct function_texts texts = {};

		if (!function_texts__read(&texts, path.str, NULL) && texts.list.nr)
			result->has_lines |= 1ULL << i;
		function_texts__exit(&texts);
	}
}

int candidate__write(struct training *training, const struct journal *plain,
		     const struct variant *variant, const char *folder, u32 *stamp,
		     struct error *err)
{
	struct candidate candidate = { training, .result.variant = variant };
	int ret = path__make_folder(folder, err);

	vec__for_each(&training->binaries, trained)
		if (!ret && trained->profile.path)
			ret = candidate__add_profile(&candidate, trained, folder, err);
	vec__for_each(&training->binaries, trained)
		for (int compiler = COMPILER_GCC; compiler <= COMPILER_GO; compiler++)
			if (!ret && trained->profile.path && training->command)
				ret = candidate__add_minor_profile(&candidate, trained, compiler,
								   folder, err);
	for (size_t i = 0; !ret && i < candidate.result.profiles.nr; i++)
		ret = candidate__add_lines(&candidate, i, folder, err);
	if (!ret) {
		result__list_lines(&candidate.result, folder);
		candidate__list_files(&candidate, plain);
		ret = result__save(&candidate.result, folder, stamp, err);
	}
	strtab__exit(&candidate.listed);
	result__exit(&candidate.result);
	return ret;
}

/* Copy the order of the functions for the profile @name. A new profile gives the blocks other numbers. */
static int inherit_order(const char *name, const struct result *existing, const char *from,
			 const char *to, struct error *err)
{
	bool is_bolt = existing->layout->layout == LAYOUT_BOLT;
	struct path order = path__format("%s%s", name, is_bolt ? BOLT_SUFFIX : ORDER_SUFFIX);
	int ret = path__copy(result__path(from, order.str).str,
			     path__format("%s/%s", to, order.str).str, err);

	if (ret || existing->layout->layout != LAYOUT_BLOCKS)
		return ret;
	return output__write_text(path__format("%s/%s" BLOCKS_SUFFIX, to, name).str, "v1\n", err);
}

int candidate__inherit(const char *folder, const struct result *existing, const char *from,
		       bool is_unmeasured, u32 *stamp, struct error *err)
{
	struct result result = {};
	int ret = result__read(&result, folder, err);

	result.is_unmeasured = is_unmeasured;
	result.stages = existing->stages & ~STAGE_INSTRUMENTED;
	for (size_t i = 0; i < result.profiles.nr; i++) {
		const char *name = result.profiles.v[i].name;

		for (size_t old = 0; !ret && old < existing->profiles.nr; old++) {
			if (!(existing->laid_out >> old & 1) ||
			    strcmp(existing->profiles.v[old].name, name) != 0)
				continue;
			result.layout = existing->layout;
			result.laid_out |= 1ULL << i;
			ret = inherit_order(name, existing, from, folder, err);
		}
	}
	if (!ret)
		ret = result__save(&result, folder, stamp, err);
	result__exit(&result);
	return ret;
}
