/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_SCRATCH_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_SCRATCH_H

#include "util/base/path.h"

/* This makes the two folders of our own that `optimize` and `build` use, both outside the tree. */

struct scratch {
	struct path root; /* The current folder, which is the project's. */
	/* This one is kept for the next run in the same root. It only saves work. */
	struct path cache;
	/*
	 * This one is removed at the end. Programs can run from it, and its path has no character
	 * that is special to a shell or the dynamic linker. It has the files below.
	 */
	struct path temp;
	int lock_fd;
};

/* A link to our program. A perf that has our commands built in also goes by this name. */
#define SCRATCH_SELF "perf-autofdo"
#define SCRATCH_PRELOAD "preload.so"
#define SCRATCH_AUDIT "audit.so"
#define SCRATCH_GO_SHIM "bin" /* It exists only if there is a go to stand in for. */

/* Take the current folder for ourselves. Call scratch__exit() whatever the result. */
int scratch__init(struct scratch *scratch, struct error *err);
void scratch__exit(struct scratch *scratch);

/* The path of the program that PATH has as @name, other than the file @but; or an empty one. */
struct path find_on_path(const char *name, const char *but);

#endif
