// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/kernel.h>
#include "builtin/convert.h"
#include "util/convert/merge.h"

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
	vec__push(&merge->inputs, (struct merge_input){ end + 1, weight });
	return 0;
}

static int parse_gcc(const struct option *option, const char *arg, int unset __maybe_unused)
{
	return option__gcc_release(option, arg, option->value);
}

/* Take the format from the options where they settle it. Exits on wrong usage. */
static void merge__check_options(struct merge *merge, const char *format_name, bool compress,
				 const char *const *usage, const struct option *options)
{
	const char *implied = merge->sum.gcc ? "gcov" : compress ? "llvm" : "";
	const struct output_format *named = output_format__find(format_name ?: implied);
	const struct output_format *format = output_format__or_default(named);

	if (!merge->inputs.nr)
		usage_with_options_msg(usage, options, "name the profiles to add up");
	if (!merge->output)
		usage_with_options_msg(usage, options, "name the output with -o");
	if (merge->sum.gcc && !format->any_gcov)
		usage_with_options_msg(usage, options, "--gcc goes only with --format gcov");
	if (compress && format->profile != PROFILE_LLVM)
		usage_with_options_msg(usage, options, "--compress goes only with --format llvm");
	if (format_name && (!named || !output_format__is_summable(named)))
		usage_with_options_msg(usage, options, "--format takes %s",
				       output_format__names(true).str);
	merge->format = format;
	merge->sum.any_gcov = format->any_gcov;
	merge->sum.format = compress ? PROFILE_LLVM_ZLIB : format->profile;
}

int cmd_merge(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo merge [<options>] -o OUT PROFILE...",
					     NULL };
	struct merge merge = { .messages.show = builtin__show };
	const char *format_name = NULL;
	bool compress = false;
	const struct option options[] = {
		OPT_STRING('o', "output", &merge.output, "file", "write the sum here"),
		OPT_VALUE('w', "weighted-input", &merge, "weight,profile",
			  "add a profile with its counts multiplied", parse_weighted),
		OPT_STRING(0, "format", &format_name, "format",
			   "gcov, llvm, llvm-text, pprof or bolt (default: that of the inputs)"),
		OPT_VALUE(0, "gcc", &merge.sum.gcc, "N", "write gcov for this release of GCC",
			  parse_gcc),
		OPT_BOOLEAN('z', "compress", &compress, "compress an LLVM profile"),
		OPT_BOOLEAN(0, "skip-bad", &merge.skip_bad, "leave out inputs that cannot be used"),
		OPT_BOOLEAN(0, "fit", &merge.sum.fit,
			    "scale down counts too large for the compiler"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct error err;
	int ret;

	argc = parse_options(argc, argv, options, usage, 0);
	for (int i = 0; i < argc; i++)
		vec__push(&merge.inputs, (struct merge_input){ argv[i], 1 });
	merge__check_options(&merge, format_name, compress, usage, options);
	ret = merge__run(&merge, &err);
	if (!ret)
		pr_info("Wrote %s (%s) from %zu profile%s", merge.output, merge.description,
			merge.nr_added, merge.nr_added == 1 ? "" : "s");
	if (merge.flags_file)
		pr_info("Use it, from any folder, with: @%s", merge.flags_file);
	merge__exit(&merge);
	return ret ? builtin__fail(&err) : 0;
}
