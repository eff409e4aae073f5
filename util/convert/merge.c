// SPDX-License-Identifier: GPL-2.0
#include "util/base/debug.h"
#include "util/convert/merge.h"
#include "util/toolchain/response-file.h"

/* Unless the user says, the inputs are BOLT's if one of them is, and none is a compiler's profile. */
static bool merge__is_for_bolt(const struct merge *merge)
{
	bool found = false;

	if (merge->format->name)
		return merge->format->stage == OUTPUT_FROM_COUNTS;
	vec__for_each(&merge->inputs, input)
		found = found || file__kind(input->path, false) == FILE_FOR_BOLT;
	vec__for_each(&merge->inputs, input)
		found = found && file__kind(input->path, true) != FILE_PROFILE;
	return found;
}

static int merge__add_all(struct merge *merge, bool for_bolt, struct error *err)
{
	vec__for_each(&merge->inputs, input) {
		int ret;

		if (for_bolt)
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
	bool for_bolt = merge__is_for_bolt(merge);
	int ret = merge__add_all(merge, for_bolt, err);

	if (ret)
		return ret;
	if (!for_bolt)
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
	bolt_sum__exit(&merge->bolt);
	messages__exit(&merge->messages);
	vec__exit(&merge->inputs);
	free(merge->flags_file);
}
