// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/kernel.h>
#include "builtin/convert.h"
#include "util/convert/output/bolt-sum.h"
#include "util/toolchain/response-file.h"

struct input {
	const char *path;
	u64 weight;
};

struct merge {
	VEC(struct input) inputs;
	const char *output, *format_name;
	const struct output_format *format;
	bool compress, skip_bad;
	bool for_bolt; /* The inputs go into @bolt, and not into @sum. */
	struct profile_sum sum;
	struct bolt_sum bolt;
	struct messages messages;
};

static int parse_weighted(const struct option *option, const char *arg, int unset __maybe_unused)
{
	struct merge *merge = option->value;
	char *end;
	u64 weight;

	errno = 0;
	weight = strtoull(arg, &end, 10);
	if (!isdigit((unsigned char)*arg) || errno || !weight || *end != ',' || !end[1])
		return option__refuse(option, arg,
				      "WEIGHT,PROFILE with a whole weight of 1 or more");
	vec__push(&merge->inputs, (struct input){ end + 1, weight });
	return 0;
}

static int parse_gcc(const struct option *option, const char *arg, int unset __maybe_unused)
{
	return option__gcc_release(option, arg, option->value);
}

/* Take the format from the options where they settle it. Exits on wrong usage. */
static void merge__check_options(struct merge *merge, const char *const *usage,
				 const struct option *options)
{
	const char *implied = merge->sum.gcc ? "gcov" : merge->compress ? "llvm" : "";
	const struct output_format *named = output_format__find(merge->format_name ?: implied);
	const struct output_format *format = output_format__or_default(named);

	if (!merge->inputs.nr)
		usage_with_options_msg(usage, options, "name the profiles to add up");
	if (!merge->output)
		usage_with_options_msg(usage, options, "name the output with -o");
	if (merge->sum.gcc && !format->any_gcov)
		usage_with_options_msg(usage, options, "--gcc goes only with --format gcov");
	if (merge->compress && format->profile != PROFILE_LLVM)
		usage_with_options_msg(usage, options, "--compress goes only with --format llvm");
	if (merge->format_name && (!named || !output_format__is_summable(named)))
		usage_with_options_msg(usage, options, "--format takes %s",
				       output_format__names(true).str);
	merge->format = format;
	merge->sum.any_gcov = format->any_gcov;
	merge->sum.format = merge->compress ? PROFILE_LLVM_ZLIB : format->profile;
}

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

static int merge__add_all(struct merge *merge, struct error *err)
{
	vec__for_each(&merge->inputs, input) {
		int ret = merge->for_bolt ?
				  bolt_sum__add(&merge->bolt, input->path, input->weight,
						&merge->messages, err) :
				  profile_sum__add(&merge->sum, input->path, input->weight, err);

		if (ret && !merge->skip_bad)
			return ret;
		if (ret)
			pr_warning("skipped %s", err->msg);
		progress__update("Merging", input - merge->inputs.v, merge->inputs.nr);
	}
	progress__end();
	return 0;
}

static void merge__tell(const struct merge *merge, const char *description, size_t nr)
{
	pr_info("Wrote %s (%s) from %zu profile%s", merge->output, description, nr,
		nr == 1 ? "" : "s");
}

static int merge__write_bolt(struct merge *merge, struct error *err)
{
	int ret = bolt_sum__write(&merge->bolt, merge->output, err);

	if (!ret)
		merge__tell(merge, bolt_form__describe(merge->bolt.form), merge->bolt.nr_added);
	return ret;
}

static void merge__write_flags(const struct merge *merge)
{
	struct texts inputs = {};
	struct error err;
	char *path = NULL;
	int ret = 0;

	vec__for_each(&merge->inputs, input)
		texts__add(&inputs, "%s", input->path);
	ret = response_file__write_sum(merge->output, &merge->sum, &inputs, &path, &err);
	if (ret)
		pr_warning("%s has no response file: %s", merge->output, err.msg);
	else if (path)
		pr_info("Use it, from any folder, with: @%s", path);
	texts__exit(&inputs);
	free(path);
}

static int merge__write_profile(struct merge *merge, struct error *err)
{
	struct profile_sum *sum = &merge->sum;
	struct texts warnings = {};
	int ret = profile_sum__write(sum, merge->output, &warnings, err);

	if (!ret) {
		merge__tell(merge, profile_format__describe(sum->format), sum->nr_added);
		vec__for_each(&warnings, warning)
			pr_warning("%s", *warning);
		merge__write_flags(merge);
	}
	texts__exit(&warnings);
	return ret;
}

static int merge__run(struct merge *merge, struct error *err)
{
	merge->for_bolt = merge__is_for_bolt(merge);
	return merge__add_all(merge, err) ?:
		       (merge->for_bolt ? merge__write_bolt : merge__write_profile)(merge, err);
}

int cmd_merge(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo merge [<options>] -o OUT PROFILE...",
					     NULL };
	struct merge merge = { .messages.show = builtin__show };
	const struct option options[] = {
		OPT_STRING('o', "output", &merge.output, "file", "write the sum here"),
		OPT_VALUE('w', "weighted-input", &merge, "weight,profile",
			  "add a profile with its counts multiplied", parse_weighted),
		OPT_STRING(0, "format", &merge.format_name, "format",
			   "gcov, llvm, llvm-text or bolt (default: that of the inputs)"),
		OPT_VALUE(0, "gcc", &merge.sum.gcc, "N", "write gcov for this release of GCC",
			  parse_gcc),
		OPT_BOOLEAN('z', "compress", &merge.compress, "compress an LLVM profile"),
		OPT_BOOLEAN(0, "skip-bad", &merge.skip_bad, "leave out inputs that cannot be used"),
		OPT_BOOLEAN(0, "fit", &merge.sum.fit,
			    "scale down counts too large for the compiler"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct error err;
	int ret = 0;

	argc = parse_options(argc, argv, options, usage, 0);
	for (int i = 0; i < argc; i++)
		vec__push(&merge.inputs, (struct input){ argv[i], 1 });
	merge__check_options(&merge, usage, options);
	ret = merge__run(&merge, &err);
	profile_sum__exit(&merge.sum);
	bolt_sum__exit(&merge.bolt);
	messages__exit(&merge.messages);
	vec__exit(&merge.inputs);
	return ret ? builtin__fail(&err) : 0;
}
