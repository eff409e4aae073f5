/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_SUMMARY_H
#define AUTOFDO_UTIL_PROFILE_SUMMARY_H

#include "util/profile/profile.h"

/* How the line counts are spread. Compilers take their hot and cold thresholds from it. */
struct summary {
	u64 total, max_count, max_head;
	VEC(u64) counts; /* largest first */

	/* The fewest counts that reach the last cutoff, with all that equal the smallest. */
	size_t nr_hot;
	u64 hot_sum, min_hot;
};

#define SUMMARY_SCALE 1000000
#define NR_SUMMARY_CUTOFFS 16
/* The cutoffs that GCC and LLVM expect a file to list. */
extern const u32 summary_cutoffs[NR_SUMMARY_CUTOFFS];

/* 0 or -ENOMEM. */
int summary__init(struct summary *summary, const struct profile *profile);
void summary__exit(struct summary *summary);
/* Move the cutoff up to @cutoff / SUMMARY_SCALE of the total; 0 starts again. */
void summary__cut(struct summary *summary, u32 cutoff);

#endif
