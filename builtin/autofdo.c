// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include "builtin/builtin.h"
#include "util/base/xalloc.h"
#include "util/optimize/intercept/protocol.h"

/* Set by builtin/Build, in a git checkout. */
#ifndef AUTOFDO_COMMIT
#define AUTOFDO_COMMIT ""
#endif

static const struct command {
	const char *name;
	int (*run)(int argc, const char **argv);
	const char *job;
} commands[] = {
	{ "optimize", cmd_optimize,
	  "Build, profile and rebuild a project, and keep what is faster" },
	{ "build", cmd_build, "Run a build with the result of optimize" },
	{ "export", cmd_export, "Write that result as plain files, for a build without us" },
	{ "record", cmd_record,
	  "Record a program, write its profile and print the compiler flags" },
	{ "convert", cmd_convert, "Turn recordings, ours or perf's, into a profile" },
	{ "inspect", cmd_inspect, "Show what a recording holds, and what is wrong with it" },
	{ "report", cmd_report, "Show a profile's hot functions and lines" },
	{ "merge", cmd_merge, "Add profiles up, or change their format" },
	{ "diff", cmd_diff, "Show how alike two profiles are" },
	{ "probe", cmd_probe, "Show what this machine can record, and why not the rest" },
	{ "stat", cmd_stat, "Count events: is this program front-end bound?" },
};

static void print_usage(FILE *fp)
{
	fputs("\n usage: perf autofdo COMMAND [OPTIONS]\n\n", fp);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(fp, "   %-9s %s\n", commands[i].name, commands[i].job);
	fputs("\n Start with: perf autofdo optimize --train './app input'\n"
	      " 'perf autofdo COMMAND -h' lists the options.\n\n",
	      fp);
}

int cmd_autofdo(int argc, const char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return commands[i].run(argc - 1, argv + 1);

	if (!strcmp(name, LAUNCH_OPTION))
		return cmd_launch(argc - 1, argv + 1);
	if (!strcmp(name, "--list-cmds")) {
		for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
			puts(commands[i].name);
		return 0;
	}
	if (!strcmp(name, "--version") || !strcmp(name, "version")) {
		puts("perf-autofdo version " AUTOFDO_VERSION AUTOFDO_COMMIT);
		return 0;
	}
	if (!strcmp(name, "-h") || !strcmp(name, "--help") || !strcmp(name, "help")) {
		print_usage(stdout);
		return 0;
	}
	if (argc > 1)
		pr_err("'%s' is not a command", name);
	print_usage(stderr);
	return EXIT_USAGE;
}

static void ignore(int sig __maybe_unused)
{
}

int builtin__run(int (*cmd)(int, const char **), int argc, const char **argv)
{
	struct sigaction old;
	int status;

	xmalloc_set_program_name("autofdo: error");
	/* A handler, not SIG_IGN, which a workload would inherit. */
	if (!sigaction(SIGXFSZ, NULL, &old) && old.sa_handler == SIG_DFL)
		signal(SIGXFSZ, ignore);

	status = cmd(argc, argv);
	if (fflush(stdout) || ferror(stdout)) {
		pr_err("cannot write to standard output: %m");
		return status ?: 1;
	}
	return status;
}
