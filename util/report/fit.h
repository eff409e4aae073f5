/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_FIT_H
#define AUTOFDO_UTIL_REPORT_FIT_H

#include "util/profile/profile.h"

/* This checks how well a profile still matches a build, function by function. */

/*
 * Fill the empty @flat with one outermost function for each name in @profile. It holds the lines of
 * all the function's copies, and their inlined callees with a total but no contents. The totals of
 * @profile must be sums of counts. @flat is sorted, and with @by_line has no discriminators.
 */
void profile__flatten(struct profile *flat, const struct profile *profile, bool by_line);

/* How well a function's profile suits a build. */
struct func_fit {
	enum {
		FIT_GOOD,
		FIT_MISSING, /* the build has no such function */
		FIT_ELSEWHERE, /* the same, but another binary has it; see build.h */
		FIT_MOVED, /* lines were added or removed above some of its counts */
		FIT_CHANGED, /* another checksum, or many counts on lines with no code */
	} state;
	int moved_by; /* For FIT_MOVED, the counts have moved by this many lines. */
	u64 fitting; /* how much of its own counts a compiler would place rightly */
};

/*
 * Compare @func, of a flat profile, with the flat @outline of a build. Both are flat because a
 * rebuild with a profile inlines differently, though the source is the same.
 */
void func_fit__init(struct func_fit *fit, const struct profile_func *func,
		    const struct profile *outline);

static inline bool func_fit__is_present(const struct func_fit *fit)
{
	return fit->state != FIT_MISSING && fit->state != FIT_ELSEWHERE;
}

/* "fits", "missing", "elsewhere", "moved" or "changed". */
const char *func_fit__name(const struct func_fit *fit);

#endif
