// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "builtin/convert.h"
#include "util/convert/privileges.h"

/* GCC 5 brought -fauto-profile. Releases yet to come are accepted, but not a number such as 140. */
#define MIN_GCC_NUMBER 5
#define MAX_GCC_NUMBER 99

int convert__parse_input(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct convert_options *opts = opt->value;

	vec__push(&opts->inputs, arg);
	return 0;
}

int convert__parse_binary(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct convert_options *opts = opt->value;

	vec__push(&opts->binaries, arg);
	return 0;
}

int convert__parse_format(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct convert_options *opts = opt->value;

	opts->format = output_format__find(arg);
	if (!opts->format)
		return option__refuse(opt, arg, output_format__names(false).str);
	opts->target.format = opts->format->profile;
	opts->target.any_gcov = opts->format->any_gcov;
	if (opts->target.gcc && !opts->target.any_gcov)
		return option__refuse(opt, arg, "only gcov beside --gcc");
	return 0;
}

int option__gcc_release(const struct option *opt, const char *arg, unsigned int *release)
{
	char *end;
	long number = strtol(arg, &end, 10);

	/* As "gcc -dumpfullversion" prints it, too. */
	if (number < MIN_GCC_NUMBER || number > MAX_GCC_NUMBER || (*end && *end != '.'))
		return option__refuse(opt, arg, "a release such as 14");
	*release = number;
	return 0;
}

int convert__parse_gcc(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct convert_options *opts = opt->value;

	if (!opts->format || opts->format->any_gcov)
		return option__gcc_release(opt, arg, &opts->target.gcc);
	pr_err("--gcc goes only with --format gcov");
	return -1;
}

int convert__parse_percent(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	char *end;
	double percent = strtod(arg, &end);

	if (!(percent >= 0 && percent <= 100) || end == arg || (*end && strcmp(end, "%")))
		return option__refuse(opt, arg, "a percentage from 0 to 100");
	*(double *)opt->value = percent;
	return 0;
}

void convert__drop_privileges(const struct convert_options *opts)
{
	struct privileges kept = privileges__for_conversion(opts);
	struct error err;

	if (privileges__drop(&kept, &err))
		exit(builtin__fail(&err));
}

int cmd_convert(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo convert [OPTIONS]", NULL };
	struct conversion conversion = {};
	struct messages messages = { .show = builtin__show };
	struct convert_options opts = { .response_files = true, .messages = &messages };
	bool as_json = false;
	const struct option options[] = {
		OPT_CONVERT_INPUT(&opts),
		OPT_STRING('o', "output", &opts.output, "file",
			   "the profile (default: the binary's name, with .afdo or .prof)"),
		OPT_STRING('e', "event", &opts.event, "name",
			   "the event to use (default: the best)"),
		OPTS_CONVERT(&opts),
		OPT_BOOLEAN(0, "skip-bad", &opts.skip_bad,
			    "leave out recordings that cannot be read"),
		OPT_BOOLEAN(0, "raw", &opts.target.raw,
			    "count as other converters do: no weighting, inference or shaping"),
		OPT_BOOLEAN(0, "json", &as_json, "print the summary as JSON"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct error err;
	int status;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options_msg(
			usage, options,
			"'%s' needs an option: -i for a recording, --binary for a program",
			argv[0]);
	if (as_json && opts.output && !strcmp(opts.output, "-"))
		usage_with_options_msg(usage, options,
				       "--json and '-o -' both need standard output");
	if (opts.output && opts.binaries.nr > 1)
		usage_with_options_msg(usage, options,
				       "-o names one profile, so it goes with one --binary");

	convert__drop_privileges(&opts);
	status = convert__and_tell(&conversion, &opts, &err) ? builtin__fail(&err) : 0;
	if (!status && as_json) {
		struct json json = { .fp = stdout };

		json__begin_object(&json, NULL);
		json__u64(&json, "samples", conversion.totals.samples);
		json__u64(&json, "branches", conversion.totals.branches);
		json__u64(&json, "lost", conversion.totals.lost);
		json__u64(&json, "skipped", conversion.totals.skipped.nr);
		convert__json(&json, &conversion);
		messages__json(&messages, &json);
		json__end_object(&json);
	}
	conversion__exit(&conversion);
	messages__exit(&messages);
	vec__exit(&opts.inputs);
	vec__exit(&opts.binaries);
	return status;
}
