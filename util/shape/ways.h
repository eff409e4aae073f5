/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SHAPE_WAYS_H
#define AUTOFDO_UTIL_SHAPE_WAYS_H

#include "util/shape/placer.h"

/*
 * Clang merges like calls that end several blocks into one, which has no line and no probe. The
 * rebuild reads the profile before that, and looks for their targets where the calls were.
 */

struct way {
	u64 end; /* of such a block: its jump, or else the merged code */
	bool jumps;
	u64 count; /* its share of the calls */
};

/* Used as a VEC. */
struct ways {
	struct way *v;
	size_t nr, cap;
};

/*
 * Fill the empty @ways with those that lead to @call, if that is an indirect call and the job is
 * to shape branch stacks. Returns 0 or -ENOMEM.
 */
int ways__find(struct ways *ways, const struct placer *job, const struct branch *call);

#endif
