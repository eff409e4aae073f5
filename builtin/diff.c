// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "builtin/builtin.h"
#include "util/report/folder.h"

static int diff_profiles(const char **paths, const struct diff_options *opts, bool as_json,
			 struct error *err)
{
	struct json json = { .fp = stdout };
	struct diff diff;
	int ret = diff__init(&diff, paths, opts, err);

	if (!ret && as_json) {
		json__begin_object(&json, NULL);
		diff__json(&diff, opts, &json);
		json__end_object(&json);
	} else if (!ret) {
		diff__print_text(&diff, opts, stdout);
	}
	diff__exit(&diff);
	return ret;
}

static int diff_folders(const char **paths, const struct diff_options *opts, bool as_json,
			struct error *err)
{
	struct messages messages = { .show = builtin__show };
	struct result_folder folders[2] = {};
	int ret = 0;

	for (int i = 0; !ret && i < 2; i++)
		ret = result_folder__init(&folders[i], paths[i], &messages, err);
	if (!ret)
		ret = result_folder__diff(folders, opts, as_json, stdout, err);
	result_folder__exit(&folders[0]);
	result_folder__exit(&folders[1]);
	messages__exit(&messages);
	return ret;
}

int cmd_diff(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo diff [<options>] A B", NULL };
	struct diff_options opts = { .top = 20, .lines = 3 };
	bool json = false;
	const struct option options[] = {
		OPT_UINTEGER('n', "top", &opts.top,
			     "list this many functions (default 20; 0 for all)"),
		OPT_UINTEGER('l', "lines", &opts.lines,
			     "list this many lines of each (default 3; 0 for all)"),
		OPT_BOOLEAN(0, "by-line", &opts.by_line, "add up the discriminators of each line"),
		OPT_BOOLEAN(0, "json", &json, "print one JSON object"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct error err;
	int ret;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc != 2)
		usage_with_options_msg(usage, options, "name two profiles, or two result folders");
	if (path__is_folder(argv[0]) && path__is_folder(argv[1]))
		ret = diff_folders(argv, &opts, json, &err);
	else
		ret = diff_profiles(argv, &opts, json, &err);
	return ret ? builtin__fail(&err) : 0;
}
