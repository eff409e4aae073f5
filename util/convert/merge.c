// SPDX-License-Identifier: GPL-2.0
#include "util/base/debug.h"
#include "util/convert/merge.h"
#include "util/toolchain/response-file.h"

/* The inputs are BOLT's if one of them is, and none is a compiler's profile. */
static bool merge__is_for_bolt(const struct merge *merge)
{
	bool found = false;

	vec__for_each(&merge->inputs, input)
		found = found || file__kind(input->path, false) == FILE_FOR_BOLT;
	vec__for_each(&merge->inputs, input)
		found = found && file__kind(input->path, true) != FILE_PROFILE;
	return found;
}

/* Return the kind of the files: the one that the user named, or else that of the inputs. */
static enum output_stage merge__stage(const struct merge *merge)
{
	if (merge->format->name)
		return merge->format->stage;
	if (merge__is_for_bolt(merge))
		return OUTPUT_FROM_COUNTS;
	vec__for_each(&merge->inputs, input) {
		enum file_kind kind = file__kind(input->path, true);

		if (kind == FILE_PPROF)
			return OUTPUT_FROM_CALL_GRAPH;
		if (kind == FILE_PROFILE)
			break;
	}
	return OUTPUT_FROM_PROFILE;
}

static int merge__add_pprof(struct merge *merge, const struct merge_input *input, struct error *err)
{
	struct pprof pprof = {};
	int ret = pprof__read(&pprof, input->path, err);

	if (!ret)
		ret = pprof__add(&merge->pprof, &pprof, input->path, input->weight, err);
	if (!ret) {
		*(pprof__find_column(&pprof, PPROF_INSTRUCTIONS) ? &merge->calls : &merge->ticks) +=
			pprof__weight(&pprof) * input->weight;
		merge->nr_added++;
	}
	pprof__exit(&pprof);
	return ret;
}

static int merge__write_pprof(struct merge *merge, struct error *err)
{
	if (!merge->nr_added)
		return error__set(err, -ENODATA, "none of the profiles could be added");
	if (merge->calls && merge->ticks)
		messages__note(
			&merge->messages,
			"Go's own profiles count time, and ours calls. Go's have %.1f%% of the sum; -w changes that.",
			100 * merge->ticks / (merge->calls + merge->ticks));
	merge->description = profile_format__describe(PROFILE_PPROF);
	return pprof__write(&merge->pprof, merge->output, err);
}

static int merge__add_all(struct merge *merge, enum output_stage stage, struct error *err)
{
	vec__for_each(&merge->inputs, input) {
		int ret;

		if (stage == OUTPUT_FROM_CALL_GRAPH)
			ret = merge__add_pprof(merge, input, err);
		else if (stage == OUTPUT_FROM_COUNTS)
			ret = bolt_sum__add(&merge->bolt, input->path, input->weight,
					    &merge->messages, err);
		else
			ret = profile_sum__add(&merge->sum, input->path, input->weight, err);
		if (ret && !merge->skip_bad)
			return ret;
		if (ret)
			messages__warn(&merge->messages, "skipped %s", err->msg);
		progress__update("Merging", input - merge->inputs.v, merge->inputs.nr);
	}
	progress__end();
	return 0;
}

static void merge__write_flags(struct merge *merge)
{
	struct texts inputs = {};
	struct error err;

	vec__for_each(&merge->inputs, input)
		texts__add(&inputs, "%s", input->path);
	if (response_file__write_sum(merge->output, &merge->sum, &inputs, &merge->flags_file, &err))
		messages__warn(&merge->messages, "%s has no response file: %s", merge->output,
			       err.msg);
	texts__exit(&inputs);
}

static int merge__write_profile(struct merge *merge, struct error *err)
{
	struct texts warnings = {};
	int ret = profile_sum__write(&merge->sum, merge->output, &warnings, err);

	if (!ret) {
		merge->description = profile_format__describe(merge->sum.format);
		merge->nr_added = merge->sum.nr_added;
		vec__for_each(&warnings, warning)
			messages__warn(&merge->messages, "%s", *warning);
		merge__write_flags(merge);
	}
	texts__exit(&warnings);
	return ret;
}

int merge__run(struct merge *merge, struct error *err)
{
	enum output_stage stage = merge__stage(merge);
	int ret = merge__add_all(merge, stage, err);

	if (ret)
		return ret;
	if (stage == OUTPUT_FROM_CALL_GRAPH)
		return merge__write_pprof(merge, err);
	if (stage == OUTPUT_FROM_PROFILE)
		return merge__write_profile(merge, err);
	ret = bolt_sum__write(&merge->bolt, merge->output, err);
	if (ret)
		return ret;
	merge->description = bolt_form__describe(merge->bolt.form);
	merge->nr_added = merge->bolt.nr_added;
	return 0;
}

void merge__exit(struct merge *merge)
{
	profile_sum__exit(&merge->sum);
	pprof__exit(&merge->pprof);
	bolt_sum__exit(&merge->bolt);
	messages__exit(&merge->messages);
	vec__exit(&merge->inputs);
	free(merge->flags_file);
}
