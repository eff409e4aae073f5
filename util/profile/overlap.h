/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_OVERLAP_H
#define AUTOFDO_UTIL_PROFILE_OVERLAP_H

#include <math.h>
#include "util/profile/profile.h"

/*
 * This measures how alike two profiles are. Each count is taken as a share of its profile, and the
 * overlap is the sum, over all lines, of the smaller of the two shares.
 */

/* One outermost function, with what is inlined into it. Shares are of a profile's line counts. */
struct overlap_func {
	const struct profile_name *name; /* belongs to either profile */
	const struct profile_func *in[2]; /* one may be NULL */
	double share[2];
	double common; /* the sum, over its inline paths and lines, of the smaller share */
};

/* A line of a function, or of a call that is inlined into it. */
struct overlap_line {
	const struct profile_func *func; /* belongs to either profile */
	struct profile_loc loc;
	double share[2];
	size_t position; /* orders those that differ equally */
};

typedef VEC(struct overlap_line) overlap_lines;

struct overlap {
	const struct profile *profiles[2];
	double totals[2];
	double common; /* 0 to 1, over all functions */
	VEC(struct overlap_func) funcs; /* those with counts, largest difference first */
};

/* What a function takes from the overlap: these add up to 1 - overlap->common. */
static inline double overlap_func__difference(const struct overlap_func *func)
{
	return (func->share[0] + func->share[1]) / 2 - func->common;
}

/* Those of a function's lines add up to the function's. */
static inline double overlap_line__difference(const struct overlap_line *line)
{
	return fabs(line->share[0] - line->share[1]) / 2;
}

/* 0 or -ENOMEM. A profile with no counts has nothing in common with any. */
void overlap__init(struct overlap *overlap, const struct profile *a, const struct profile *b);
/* Replace @lines by those of @func whose shares differ, by the most first: 0 or -ENOMEM. */
void overlap__list_lines(const struct overlap *overlap, const struct overlap_func *func,
			 overlap_lines *lines);
void overlap__exit(struct overlap *overlap);

#endif
