/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_ANNOTATE_TAIL_MERGE_H
#define AUTOFDO_UTIL_CONVERT_ANNOTATE_TAIL_MERGE_H

#include "util/convert/annotate/placer.h"

/*
 * Clang's tail merging turns identical indirect calls in several blocks into one instruction, which
 * has no line and no probe. The rebuild reads the profile before that pass, and looks for the call
 * targets at the original call sites. This finds those: they are the merged block's predecessors.
 */

struct predecessor {
	u64 end; /* The address of its jump or, if it falls through, the start of the merged code. */
	bool jumps;
	u64 count; /* Its share of the calls. */
};

/* Used as a VEC. */
struct predecessors {
	struct predecessor *v;
	size_t nr, cap;
};

/*
 * Fill the empty @preds with the blocks that lead to @call. It stays empty unless that is an
 * indirect call and the counts come from branch stacks.
 */
void predecessors__find(struct predecessors *preds, const struct placer *job,
			const struct branch *call);

#endif
