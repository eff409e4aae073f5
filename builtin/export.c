// SPDX-License-Identifier: GPL-2.0
#include "builtin/builtin.h"
#include "util/optimize/recipe/export.h"

int cmd_export(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo export [OPTIONS] -o FOLDER", NULL };
	struct messages messages = { .show = builtin__show };
	struct result result = {};
	struct export_request request = { &result, DEFAULT_RESULT, .messages = &messages };
	const struct option options[] = {
		OPT_STRING('i', "input", &request.from, "folder",
			   "the result of 'perf autofdo optimize' (default: " DEFAULT_RESULT ")"),
		OPT_STRING('o', "output", &request.to, "folder", "where to write the files"),
		OPT_STRING(0, "options", &request.options, "text",
			   "the project's own -O, -flto and -fuse-ld (default: as recorded)"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct error err;
	u32 stamp;
	int ret;

	if (parse_options(argc, argv, options, usage, 0) || !request.to)
		usage_with_options_msg(usage, options, "name the folder to write with -o");
	ret = result__read(&result, request.from, &err) ?:
		      result__stamp(&result, request.from, &stamp, &err);
	if (!ret) {
		result__warn_of_changes(&result, request.from, &messages);
		ret = export__write(&request, &err);
	}
	if (!ret && !result.variant)
		pr_info("The files in %s add no flags, as the plain build was the fastest.",
			request.to);
	else if (!ret)
		pr_info("Wrote %s: source its env.sh, or use its autofdo.cmake, meson.ini or bazelrc.",
			request.to);
	result__exit(&result);
	messages__exit(&messages);
	return ret ? builtin__fail(&err) : 0;
}
