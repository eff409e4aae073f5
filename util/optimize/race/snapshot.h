/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_SNAPSHOT_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_SNAPSHOT_H

#include "util/optimize/intercept/builder.h"

/*
 * This keeps a copy of the programs and shared libraries that one build wrote. Putting them back
 * changes the tree from one build to another without compiling, so that two can take turns.
 */

/* Zeroed is empty. */
struct snapshot {
	struct path folder;
	struct texts paths; /* where the files belong */
	struct timespec installed; /* the date that snapshot__install_fresh() gave them */
};

int snapshot__take(struct snapshot *snapshot, const struct build *build, struct error *err);
/* Put the files back, with the dates that the build gave them. */
int snapshot__install(const struct snapshot *snapshot, struct error *err);
/* The same with today's date, so that "make bench" or "cargo run" sees nothing to rebuild. */
int snapshot__install_fresh(struct snapshot *snapshot, struct error *err);
/* After that: the path of a file that has been written since, or NULL. */
const char *snapshot__find_replaced(const struct snapshot *snapshot);
/* Whether both have the same files, byte for byte. */
bool snapshot__equals(const struct snapshot *a, const struct snapshot *b);
/* The bytes of code in those of its files that @paths lists. */
u64 snapshot__code_size(const struct snapshot *snapshot, const struct texts *paths);
void snapshot__exit(struct snapshot *snapshot);

#endif
