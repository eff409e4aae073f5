/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_LEFTOVERS_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_LEFTOVERS_H

#include "util/base/command.h"
#include "util/optimize/intercept/history.h"

/*
 * This deals with the objects and archives that a build links but does not rebuild, whatever their
 * dates. Redis's Makefile, for one, enters the folder of its bundled libraries only once. If an
 * earlier build showed how they are compiled, those calls are made again.
 */

struct leftovers {
	const struct tree *tree; /* after tree__restore() */
	const struct history *history;
	const struct hashmap *ours; /* the files that are as the calls in @history left them */
	const struct command *build; /* gives the environment and the log */
};

/* List in @paths what the links in @journal read, of the files that are still expired. */
int leftovers__find(struct texts *paths, const struct tree *tree, const struct journal *journal);
/* Rebuild those of @paths whose calls are known. Returns how many that was, or -errno. */
int leftovers__rebuild(const struct leftovers *leftovers, const struct texts *paths,
		       struct error *err);

#endif
