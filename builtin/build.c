// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include "builtin/builtin.h"
#include "util/optimize/recipe/drift.h"
#include "util/optimize/intercept/launcher.h"
#include "util/optimize/intercept/preload.h"

static void tell_built(const struct build *build, const struct result *result, const char *folder)
{
	size_t profiled = build__count(build, TREATED_PROFILED) +
			  build__count(build, TREATED_OTHER_RELEASE);
	size_t all = 0;

	for (int treatment = 0; treatment < NR_TREATMENTS; treatment++)
		all += build__count(build, treatment);
	if (!result->variant)
		pr_info("The folder %s holds no profile, as the plain build was the fastest.",
			folder);
	else if (!all)
		pr_info("Nothing had to be compiled again.");
	else if (profiled || build->was_current)
		pr_info("%zu of %zu compiler calls got a profile from %s.", profiled, all, folder);
	else
		pr_warning("none of the %zu compiler calls got a profile from %s%s", all, folder,
			   build__count(build, TREATED_UNOPTIMIZED) ?
				   "; the build must optimize, as -O2 does" :
				   "");
}

static int apply(struct build *build, const struct result *result, struct error *err)
{
	struct messages messages = { .show = builtin__show };
	const char *changed = result__find_changed(result, build->result);
	struct builder builder;
	int ret;

	if (changed)
		pr_warning(
			"%s/%s is not the file that was measured, so the gain is unknown; " RESTORE_RESULT,
			build->result, changed);
	command__catch_signals();
	ret = builder__init(&builder, err) ?: builder__run(&builder, build, err);
	if (!ret && !build->command.status) {
		if (result->variant)
			build__tell(build, &builder, &messages);
		drift__tell(result, build, builder.root.str, &messages);
		tell_built(build, result, build->result);
	}
	builder__exit(&builder);
	messages__exit(&messages);
	return ret;
}

int cmd_build(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo build [OPTIONS] [--] COMMAND...", NULL };
	struct build build = { .result = DEFAULT_RESULT };
	const struct option options[] = {
		OPT_STRING('i', "input", &build.result, "folder",
			   "the result of 'perf autofdo optimize' (default: " DEFAULT_RESULT ")"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct result result = {};
	struct error err;
	int ret;

	if (!parse_options(argc, argv, options, usage, PARSE_OPT_STOP_AT_NON_OPTION))
		usage_with_options_msg(usage, options, "name the build command, as in '-- make'");
	/* A build script may call us, and be run by `optimize` or `build`. The outer one decides. */
	if (getenv(ENV_SELF)) {
		execvp(argv[0], (char **)argv);
		pr_err("cannot run %s: %m", argv[0]);
		return 1;
	}
	build.command.argv = argv;
	ret = result__read(&result, build.result, &err) ?:
		      result__stamp(&result, build.result, &build.stamp, &err);
	ret = ret ?: apply(&build, &result, &err);
	build__exit(&build);
	result__exit(&result);
	if (command__interrupted())
		return 128 + command__interrupted();
	return ret ? builtin__fail(&err) : build.command.status;
}

int cmd_launch(int argc, const char **argv)
{
	struct error err;
	int ret = argc < 3 ? error__set(&err, -EINVAL,
					LAUNCH_OPTION " needs a program and its arguments") :
			     launcher__run(argv[1], argv + 2, &err);

	return ret < 0 ? builtin__fail(&err) : ret;
}
