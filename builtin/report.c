// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <linux/kernel.h>
#include "builtin/builtin.h"
#include "util/base/output.h"
#include "util/convert/privileges.h"
#include "util/report/folder.h"

#define DEFAULT_TOP 15

static int parse_binary(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct report_options *opts = opt->value;

	vec__push(&opts->binaries, arg);
	return 0;
}

static int write_html(struct report *report, const char *path, struct error *err)
{
	struct output out;
	int ret = file__check_output(path, FILE_OTHER, err) ?: output__open(&out, path, err);

	if (ret)
		return ret;
	report__print_html(report, out.fp);
	ret = output__commit(&out, err);
	if (!ret)
		pr_info("Wrote %s", path);
	return ret;
}

static int report_profile(const char *path, const struct report_options *opts, const char *html,
			  bool as_json, struct error *err)
{
	struct report report;
	int ret = report__init(&report, path, opts, err);

	if (!ret && html)
		ret = write_html(&report, html, err);
	if (!ret && as_json)
		report__json(&report, opts, &(struct json){ .fp = stdout });
	else if (!ret && !html)
		report__print_text(&report, opts, stdout);
	report__exit(&report);
	return ret;
}

static int report_folder(const char *path, const struct report_options *opts, const char *html,
			 bool as_json, struct error *err)
{
	struct result_folder folder;
	int ret = result_folder__init(&folder, path, opts->messages, err);

	if (!ret && html && folder.profiles.nr != 1)
		ret = error__set(err, -EINVAL,
				 "a page shows one profile, and %s has %zu; name one in it", path,
				 folder.profiles.nr);
	if (!ret && html)
		ret = report_profile(folder.profiles.v[0], opts, html, false, err);
	if (!ret && (as_json || !html))
		ret = result_folder__report(&folder, opts, as_json, stdout, err);
	result_folder__exit(&folder);
	return ret;
}

int cmd_report(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo report [<options>] PROFILE|FOLDER",
					     NULL };
	struct messages messages = { .show = builtin__show };
	struct report_options opts = { .messages = &messages };
	bool json = false;
	unsigned int top = UINT_MAX;
	const char *html = NULL;
	const struct option options[] = {
		OPT_VALUE(0, "binary", &opts, "file",
			  "show source lines, and how well this build fits; may be repeated",
			  parse_binary),
		OPT_BOOLEAN('a', "annotate", &opts.annotate, "list the hot functions line by line"),
		OPT_STRING('S', "function", &opts.pattern, "text",
			   "annotate only the functions whose name contains this"),
		OPT_UINTEGER('n', "top", &top,
			     "list this many (default 15, or all in JSON; 0 for all)"),
		OPT_BOOLEAN(0, "json", &json, "print one JSON object"),
		OPT_STRING(0, "html", &html, "file", "write a page with a chart and the source"),
		OPT_STRING(0, "source-dir", &opts.source_dir, "dir", "where the sources are now"),
		OPT_STRING(0, "symbols", &opts.symbols, "dir",
			   "debug information by build id, as 'build --symbols' writes it"),
		OPT_STRING(0, "symfs", &opts.symfs, "dir", "look for debug files under this root"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct privileges kept = {};
	struct error err;
	int ret;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc != 1)
		usage_with_options_msg(usage, options, "name one profile or result folder");
	if (html && opts.pattern)
		usage_with_options_msg(usage, options,
				       "the page has a filter of its own; drop --function");
	if (!opts.binaries.nr && !opts.symbols && opts.symfs)
		usage_with_options_msg(usage, options,
				       "--symfs is for a binary's debug file; add --binary");
	if (json && html && !strcmp(html, "-"))
		usage_with_options_msg(usage, options,
				       "--json and '--html -' both need standard output");
	if (top == UINT_MAX)
		top = json ? 0 : DEFAULT_TOP;
	opts.top = top ?: SIZE_MAX;
	opts.annotate |= !!opts.pattern;

	kept.outputs[0] = html;
	privileges__allow_reading(&kept, argv[0]);
	privileges__allow_reading(&kept, opts.symfs);
	privileges__allow_reading(&kept, opts.symbols);
	privileges__allow_reading(&kept, opts.source_dir);
	vec__for_each(&opts.binaries, path)
		privileges__allow_reading(&kept, *path);
	if (privileges__drop(&kept, &err))
		return builtin__fail(&err);

	if (path__is_folder(argv[0]))
		ret = report_folder(argv[0], &opts, html, json, &err);
	else
		ret = report_profile(argv[0], &opts, html, json, &err);
	messages__exit(&messages);
	vec__exit(&opts.binaries);
	return ret ? builtin__fail(&err) : 0;
}
