/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_HISTORY_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_HISTORY_H

#include "util/optimize/intercept/journal.h"
#include "util/optimize/intercept/tree.h"

/*
 * This remembers, in the user's cache folder, what earlier builds of a tree have made and with
 * which result. It only saves work: without it, `build` rebuilds everything.
 */

/* Zeroed is empty. */
struct history {
	u32 stamp; /* of the result that the tree's current files were built with */
	struct journal calls; /* the last call that wrote each output */
};

/* Load the history of the tree at @root, and ->current of @tree. What cannot be read is forgotten. */
void history__load(struct history *history, struct tree *tree, const char *root);
void history__save(const struct history *history, const struct tree *tree, const char *root);
/* Add the calls in the journal file @path. */
int history__add(struct history *history, const char *path, struct error *err);
/* The call that last wrote @output, or NULL. */
const struct journal_entry *history__find(const struct history *history, const char *output);
void history__exit(struct history *history);

#endif
