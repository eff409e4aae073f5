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
	/* This is the function in each profile. One of the two may be NULL. */
	const struct profile_func *in[2];
	double share[2];
	double common; /* the sum, over its inline paths and lines, of the smaller share */
};

/* A line of a function, or of a call that is inlined into it. */
struct overlap_line {
	const struct profile_func *func; /* belongs to either profile */
	struct profile_loc loc;
	double share[2];
	size_t position; /* This breaks ties between lines that differ equally. */
};

typedef VEC(struct overlap_line) overlap_lines;

struct overlap {
	const struct profile *profiles[2];
	double totals[2];
	double common; /* 0 to 1, over all functions */
	/* These functions have counts. The largest difference is first. */
	VEC(struct overlap_func) funcs;
};

/*
 * Return how much @func lowers the overlap. Over all functions these add up to 1 - overlap->common.
 */
static inline double overlap_func__difference(const struct overlap_func *func)
{
	return (func->share[0] + func->share[1]) / 2 - func->common;
}

/* Return the same for one line. A function's lines add up to the function's difference. */
static inline double overlap_line__difference(const struct overlap_line *line)
{
	return fabs(line->share[0] - line->share[1]) / 2;
}

/* Compare @a with @b. A profile with no counts has nothing in common with any other. */
void overlap__init(struct overlap *overlap, const struct profile *a, const struct profile *b);
/* Replace @lines by the lines of @func whose shares differ, with the largest difference first. */
void overlap__list_lines(const struct overlap *overlap, const struct overlap_func *func,
			 overlap_lines *lines);
void overlap__exit(struct overlap *overlap);

#endif
