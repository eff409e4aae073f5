// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>
#include "builtin/builtin.h"
#include "util/optimize/apply.h"
#include "util/optimize/intercept/launcher.h"

/* The exit status with --strict where the result did not apply. */
#define EXIT_NOT_APPLIED 3

static int become_command(const char **argv)
{
	execvp(argv[0], (char **)argv);
	pr_err("cannot run %s: %m", argv[0]);
	return path__exists(argv[0]) ? 126 : 127;
}

static bool is_in_session(void)
{
	bool (*ask)(void) = dlsym(RTLD_DEFAULT, IN_SESSION_SYMBOL);

	return ask && ask();
}

static void tell_applied(const struct application *applied)
{
	if (applied->kept.nr)
		pr_info("The folder %s has the symbols of %s%s. Keep it for as long as this release runs.",
			applied->symbols, applied->kept.v[0],
			applied->kept.nr > 1 ? " and the other binaries" : "");
	if (!applied->folder)
		return;
	if (applied->result.is_unmeasured)
		pr_info("The result in %s is unmeasured: it was adopted without a benchmark.",
			applied->folder);
	if (!applied->result.variant)
		pr_info("The folder %s holds no profile, as the plain build was the fastest.",
			applied->folder);
	else if (!applied->nr_calls)
		pr_info("Nothing had to be compiled again.");
	else if (applied->has_profile)
		pr_info("%zu of %zu compiler calls got a profile from %s.", applied->nr_profiled,
			applied->nr_calls, applied->folder);
}

/* With --json, standard output is for the summary alone, so the command's goes to standard error. */
static int run_apart_from_output(struct application *applied, const char *const *argv,
				 struct error *err)
{
	int ret, output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);

	dup2(STDERR_FILENO, STDOUT_FILENO);
	ret = application__run(applied, argv, err);
	dup2(output, STDOUT_FILENO);
	close(output);
	return ret;
}

int cmd_build(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo build [OPTIONS] [--] COMMAND...", NULL };
	struct messages messages = { .show = builtin__show };
	struct application applied = { .folder = DEFAULT_RESULT, .messages = &messages };
	bool as_json = false, is_strict = false;
	const struct option options[] = {
		OPT_STRING('i', "input", &applied.folder, "folder",
			   "the result of 'perf autofdo optimize' (default: " DEFAULT_RESULT ")"),
		OPT_STRING(0, "symbols", &applied.symbols, "folder",
			   "make the binaries recordable, and keep their debug information here"),
		OPT_BOOLEAN(0, "strict", &is_strict, "exit with 3 where the result did not apply"),
		OPT_BOOLEAN(0, "json", &as_json, "print the summary as JSON"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct error err;
	int ret, status;

	if (!parse_options(argc, argv, options, usage, PARSE_OPT_STOP_AT_NON_OPTION))
		usage_with_options_msg(usage, options, "name the build command, as in '-- make'");
	/* A build script may call us, and be run by `optimize` or `build`. The outer one decides. */
	if (is_in_session())
		return become_command(argv);
	command__catch_signals();
	ret = (as_json ? run_apart_from_output : application__run)(&applied, argv, &err);
	status = applied.status;
	if (!ret && !status)
		tell_applied(&applied);
	if (!ret && as_json)
		application__json(&applied, &(struct json){ .fp = stdout });
	if (!ret && !status && is_strict && applied.faults.nr) {
		pr_err("the result did not apply (%s), and --strict was given",
		       applied.faults.v[0]);
		status = EXIT_NOT_APPLIED;
	}
	application__exit(&applied);
	messages__exit(&messages);
	if (command__interrupted())
		return 128 + command__interrupted();
	return ret ? builtin__fail(&err) : status;
}

int cmd_launch(int argc, const char **argv)
{
	struct error err;
	int ret;

	if (argc < 3)
		ret = error__set(&err, -EINVAL, LAUNCH_OPTION " needs a program and its arguments");
	else if (!strcmp(argv[1], LAUNCH_COMMAND))
		ret = become_command(argv + 2);
	else
		ret = launcher__run(argv[1], argv + 2, &err);
	return ret < 0 ? builtin__fail(&err) : ret;
}
