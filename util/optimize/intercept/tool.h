/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_TOOL_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_TOOL_H

#include "util/base/path.h"
#include "util/base/texts.h"

/* This finds the compiler in a command that may go through a compiler cache, and runs commands. */

enum compiler_cache {
	CACHE_NONE, /* distcc and icecc count as none, since they are left out. */
	CACHE_CCACHE,
	CACHE_SCCACHE,
};

struct tool {
	struct path compiler; /* It is empty for a command such as "ccache -s". */
	struct path name; /* A path of it that ends in the name that it was called by. */
	const char *const *argv; /* The compiler's own, from its name on. */
	enum compiler_cache cache;
	const char *cache_program;
};

/* Look at the command @argv, whose program is at @program. */
void tool__init(struct tool *tool, const char *program, const char *const *argv);

/* Become @program. This returns only if that fails. */
int become(const char *program, const char *const *argv, struct error *err);
/* Run @program and return its exit status, or -errno. If a signal kills it, that kills us too. */
int run_to_end(const char *program, const char *const *argv, struct error *err);
/* The same, but show its standard error only if it succeeds. */
int run_on_trial(const char *program, const char *const *argv, struct error *err);

#endif
