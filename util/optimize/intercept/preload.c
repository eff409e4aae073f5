// SPDX-License-Identifier: GPL-2.0
/* The library that preload.h describes. It is no part of our program's own code. */
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "util/optimize/intercept/preload.h"

static bool is_listed(const char *name, const char *patterns)
{
	for (char *rest = strdupa(patterns); rest;)
		if (!fnmatch(strsep(&rest, ":"), name, 0))
			return true;
	return false;
}

/* glibc gives constructors the arguments of main(). */
static __attribute__((constructor)) void hand_over(int argc, char **argv)
{
	const char *self = getenv(ENV_SELF), *tools = getenv(ENV_TOOLS);
	char program[PATH_MAX] = "";
	const char **words;

	if (!self || !tools || argc < 1 ||
	    readlink("/proc/self/exe", program, sizeof(program) - 1) < 0 ||
	    !is_listed(basename(program), tools))
		return;
	words = calloc(argc + 4, sizeof(*words));
	if (words) {
		words[0] = "perf-autofdo";
		words[1] = LAUNCH_OPTION;
		words[2] = program;
		memcpy(words + 3, argv, argc * sizeof(*argv));
		execv(self, (char **)words);
	}
	fprintf(stderr, "autofdo: error: cannot run %s: %m\n", self);
	_exit(1);
}
