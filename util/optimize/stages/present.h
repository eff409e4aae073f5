/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_PRESENT_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_PRESENT_H

#include "util/optimize/drift/source-index.h"
#include "util/optimize/stages/sources.h"
#include "util/profile/profile.h"

/* This lists the binaries that the present sources give, and finds the one that a profile is for. */

struct present_binary {
	char *path; /* Of its unstripped copy. */
	struct source_index index;

	/* These are read when a profile is first compared with it. */
	bool is_read;
	struct sources sources;
	struct strtab functions; /* Their names, also of those that are only inlined. */
	struct strtab canonical; /* Those names without what differs between builds. */
	VEC(const char *) spellings; /* For each canonical name, one of ->functions. */
};

/* A zero-initialized list is empty. */
struct present_binaries {
	struct present_binary *v;
	size_t nr, cap;
};

/* List the binaries whose symbols a build that began at @start has kept in @cache. */
int present_binaries__list(struct present_binaries *binaries, const char *cache, u64 start,
			   struct error *err);
/*
 * Set *@best to the binary whose functions have the largest share of the counts of @profile, and
 * *@fit to that share. One called @name is taken if it has at least the share @enough.
 */
int present_binaries__match(struct present_binaries *binaries, struct profile *profile,
			    const char *name, double enough, struct present_binary **best,
			    double *fit, struct error *err);
/* The name that the function @name of an earlier build has in @present, or NULL. */
const char *present_binary__spelling(const struct present_binary *present, const char *name);
void present_binaries__exit(struct present_binaries *binaries);

#endif
