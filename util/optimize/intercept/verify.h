/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_VERIFY_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_VERIFY_H

#include "util/optimize/intercept/ledger.h"

/*
 * This checks, after a build, the files that it linked and those that its build tool took for up
 * to date. It finds the ones that a clean build with the recipe would have made otherwise.
 */

/* What a build consists of: the products that it made, and the current ones that it used. */
struct census {
	size_t compiles[NR_RESOLVED]; /* By their outcome. */
	/* These have base names only, as a generated file may be in another build folder. */
	struct strtab sources, products;
};

struct verification {
	struct ledger *ledger; /* It has the build's calls already, and gets what is found here. */
	const struct session *session;
	/*
	 * The stems of the sources and programs that the recipe changes. NULL stands for every one
	 * below the project's folder.
	 */
	const struct strtab *changed;
	/* Unless 0, this is when an earlier run of the same command ended. Its products count too. */
	u64 earlier_run;
	struct texts *stale; /* The paths of the files that are found are added here. */
	struct census *census; /* This is filled anew. */
};

/* The name of a file up to its first dot, which main.c, main.o and main.c.o have in common. */
struct path path__stem(const char *path);

void verification__run(struct verification *verification, const struct journal *calls);
void census__exit(struct census *census);

#endif
