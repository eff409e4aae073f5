// SPDX-License-Identifier: GPL-2.0
#include "util/convert/bolt/guards.h"
#include "util/convert/emit.h"
#include "util/optimize/drift/move.h"
#include "util/optimize/stages/stacking.h"
#include "util/toolchain/bolt.h"
#include "util/toolchain/instrumented.h"

/* The profile that the link of @trained got, as a bit; or 0. */
static u64 trained__profile(const struct trained *trained, const struct journal *journal,
			    const struct result *result)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id__text(&trained->id, text);
	vec__for_each(journal, call) {
		const struct result_entry *entry = texts__has(&call->build_id, text) ?
							   result__find_link(result,
									     call->output.v[0]) :
							   NULL;

		if (entry)
			return entry->profiles & -entry->profiles;
	}
	return 0;
}

/* Add to the lines beside @stem those of all the code in the functions whose blocks are ordered. */
static int trained__add_inlining(const struct trained *trained, const struct training *training,
				 const char *stem, struct error *err)
{
	struct path lines = path__format("%s" LINES_SUFFIX, stem);
	char *order = source__read(path__format("%s" ORDER_SUFFIX, stem).str);
	struct function_texts texts = {};
	struct source_index sources = {};
	struct strtab wanted = {};
	int ret = function_texts__read(&texts, lines.str, err) ?:
			  trained__index_sources(trained, training, &sources, err);

	for (char *rest = order; rest;)
		function_names__add(&wanted, strsep(&rest, "\n"));
	if (!ret)
		ret = function_texts__add_binary(&texts, trained->binary, &sources, &wanted, true, err) ?:
			      function_texts__write(&texts, NULL, lines.str, err);
	strtab__exit(&wanted);
	source_index__exit(&sources);
	function_texts__exit(&texts);
	free(order);
	return ret;
}

static int trained__write_for_bolt(const struct trained *trained, struct training *training,
				   const char *stem, struct error *err)
{
	const char *work = training->build->work.str;
	struct path counts = path__format("%s/counts.bolt", work);
	struct convert_options opts = { .output = counts.str,
					.format = output_format__find("bolt") };
	struct converted written;
	int ret = bolt__check_guards(trained->binary->path, err) ?:
			  training__convert(training, trained, opts, &written, err);

	if (ret)
		return ret;
	ret = bolt__store_profile(trained->binary->path, &written.flags,
				  path__format("%s" BOLT_SUFFIX, stem).str, work, err);
	converted__exit(&written);
	return ret;
}

/* Write the files of the layout of @trained, whose names start with @stem. */
static int trained__write_layout(const struct trained *trained, struct training *training,
				 const char *stem, struct error *err)
{
	struct path order = path__format("%s" ORDER_SUFFIX, stem);
	struct path blocks = path__format("%s" BLOCKS_SUFFIX, stem);
	bool has_blocks = training->build->recorded->layout == LAYOUT_BLOCKS;
	struct convert_options opts = {
		.output = has_blocks ? blocks.str : order.str,
		.format = output_format__find(has_blocks ? "propeller" : "lld-order"),
		.propeller.order_path = order.str,
	};
	struct converted written;
	int ret = training__convert(training, trained, opts, &written, err);

	if (ret)
		return ret;
	converted__exit(&written);
	return has_blocks && path__exists(path__format("%s" LINES_SUFFIX, stem).str) ?
		       trained__add_inlining(trained, training, stem, err) :
		       0;
}

/* A binary that cannot be laid out, as another compiler built it, keeps just its profile. */
static int result__add_layout(struct result *result, struct training *training, const char *folder,
			      struct error *err)
{
	error__format(err, -ENODATA, "the training ran no binary that has a profile");
	result->layout = training->build->recorded;
	vec__for_each(&training->binaries, trained) {
		u64 profile = trained__profile(trained, &training->build->journal, result);
		const char *name;
		struct path stem;
		int ret;

		if (!trained->binary || trained->samples < FEWEST_SAMPLES ||
		    !(profile & ~result->laid_out))
			continue;
		name = result->profiles.v[__builtin_ctzll(profile)].name;
		stem = path__format("%s/%s", folder, name);
		ret = result->layout->layout == LAYOUT_BOLT ?
			      trained__write_for_bolt(trained, training, stem.str, err) :
			      trained__write_layout(trained, training, stem.str, err);
		if (ret && ret != -ENODATA && ret != -ECHILD)
			return ret;
		result->laid_out |= ret ? 0 : profile;
	}
	return result->laid_out ? 0 : -ENODATA;
}

static int result__add_counts(const struct result *result, const struct build *instrumented,
			      const char *folder, struct error *err)
{
	const struct toolchain *toolchain = &result->profiles.v->toolchain;

	vec__for_each(&instrumented->journal, call)
		if (call->compiler.nr && toolchain__same(&call->toolchain, toolchain))
			return instrumented__collect(
				instrumented->work.str, toolchain, call->compiler.v[0],
				path__format("%s/" INSTRUMENTED_COUNTS, folder).str, err);
	return error__set(err, -ENODATA, "no call of the compiler was instrumented");
}

int stacking__write(const struct variant *stage, struct training *training, const char *base,
		    const char *folder, u32 *stamp, struct error *err)
{
	struct result result = {};
	struct texts names = {};
	int ret = path__make_folder(folder, err) ?: result__read(&result, base, err);

	result__list_files(&result, &names);
	for (size_t i = 0; !ret && i < names.nr; i++)
		ret = path__copy(result__path(base, names.v[i]).str,
				 path__format("%s/%s", folder, names.v[i]).str, err);
	texts__exit(&names);
	result.stages |= stage->stage;
	if (!ret && stage->layout)
		ret = result__add_layout(&result, training, folder, err);
	if (!ret && stage->stage == STAGE_INSTRUMENTED)
		ret = result__add_counts(&result, training->build, folder, err);
	if (!ret)
		ret = result__save(&result, folder, stamp, err);
	result__exit(&result);
	return ret;
}
