/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_MIRROR_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_MIRROR_H

#include "util/optimize/race/snapshot.h"

/*
 * This is the folder from which a race runs a build. A file's copy lies under its full
 * path, among links to all that lies around the original. So a program that looks for its libraries
 * or data relative to itself finds them, and in turns both builds run from one path.
 */

struct mirror {
	struct path folder;
	struct texts paths; /* The files that may need a copy. */
	struct texts filled; /* Those of them that have one now. */
	bool has_libraries;
};

/* Make a mirror in the new folder @home for two builds. Call mirror__exit() whatever the result. */
int mirror__init(struct mirror *mirror, const char *home, const struct snapshot *a,
		 const struct snapshot *b, struct error *err);
/* Give it fresh copies of the files of one of them. */
int mirror__fill(struct mirror *mirror, const struct snapshot *snapshot, struct error *err);
void mirror__exit(struct mirror *mirror);

#endif
