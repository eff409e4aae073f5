/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_BUILTIN_BUILTIN_H
#define AUTOFDO_BUILTIN_BUILTIN_H

#include <subcmd/parse-options.h>
#include "util/base/debug.h"
#include "util/base/error.h"

/* This declares the commands, and what all of them share for options and messages. */

/* Exit status for wrong usage, as in perf. */
#define EXIT_USAGE 129

/* Each takes its own name in argv[0], and returns the exit status. */
int cmd_autofdo(int argc, const char **argv);
int cmd_optimize(int argc, const char **argv);
int cmd_build(int argc, const char **argv);
int cmd_export(int argc, const char **argv);
int cmd_record(int argc, const char **argv);
/* The same, but -c counts taken branches, so a method that counts none keeps its own rate. */
int cmd_record_branches(int argc, const char **argv);
int cmd_convert(int argc, const char **argv);
int cmd_inspect(int argc, const char **argv);
int cmd_report(int argc, const char **argv);
int cmd_merge(int argc, const char **argv);
int cmd_diff(int argc, const char **argv);
int cmd_probe(int argc, const char **argv);
int cmd_stat(int argc, const char **argv);
int cmd_mem_record_fix(int argc, const char **argv);
/*
 * Users do not run this. It takes the place of a compiler during the builds of `optimize` and
 * `build`.
 */
int cmd_launch(int argc, const char **argv);

/* Stand-ins for google/autofdo's tools and GCC's script. */
int cmd_create_gcov(int argc, const char **argv);
int cmd_create_llvm_prof(int argc, const char **argv);
int cmd_generate_propeller_profiles(int argc, const char **argv);
int cmd_dump_gcov(int argc, const char **argv);
int cmd_profile_merger(int argc, const char **argv);
int cmd_profile_diff(int argc, const char **argv);
int cmd_gcc_auto_profile(int argc, const char **argv);

#define OPTS_VERBOSITY()                                \
	OPT_INCR('v', "verbose", &verbose, "say more"), \
		OPT_BOOLEAN('q', "quiet", &quiet, "print only warnings and errors")

/* Print @err, and return the exit status for a failure. */
static inline int builtin__fail(const struct error *err)
{
	pr_err("%s", err->msg);
	return 1;
}

/* This is the ->show() callback of a command's struct messages. */
static inline void builtin__show(bool is_warning, const char *text)
{
	(is_warning ? pr_warning : pr_info)("%s", text);
}

/* For an option's callback: say that @arg is not what is @wanted, and return -1. */
static inline int option__refuse(const struct option *opt, const char *arg, const char *wanted)
{
	pr_err("--%s takes %s, not '%s'", opt->long_name, wanted, arg ?: "");
	return -1;
}

/* An option with a value that @f parses, and no --no- form. */
#define OPT_VALUE(s, l, v, a, h, f)                                                         \
	{                                                                                   \
		.type = OPTION_CALLBACK, .short_name = (s), .long_name = (l), .value = (v), \
		.argh = (a), .help = (h), .callback = (f), .flags = PARSE_OPT_NONEG         \
	}

/* Run @cmd as a whole program: a failed write ends in a message, never a signal or silence. */
int builtin__run(int (*cmd)(int, const char **), int argc, const char **argv);

#endif
