/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_CUTOFFS_H
#define AUTOFDO_UTIL_PROFILE_CUTOFFS_H

#include "util/profile/profile.h"

/*
 * This computes the profile summary that a file carries: for each cutoff, how many of the hottest
 * lines make up that share of all counts. Compilers take their hot and cold thresholds from it.
 */

struct profile_summary {
	u64 total, max_count, max_head;
	VEC(u64) counts; /* largest first */

	/*
	 * These describe the hottest counts that together reach the latest cutoff, with any that
	 * equal the smallest of them: their number, their sum and their minimum.
	 */
	size_t nr_hot;
	u64 hot_sum, min_hot;
};

#define SUMMARY_SCALE 1000000
#define NR_SUMMARY_CUTOFFS 16
/* The cutoffs that GCC and LLVM expect a file to list. */
extern const u32 summary_cutoffs[NR_SUMMARY_CUTOFFS];

void profile_summary__init(struct profile_summary *summary, const struct profile *profile);
void profile_summary__exit(struct profile_summary *summary);
/* Move the cutoff up to @cutoff / SUMMARY_SCALE of the total; 0 starts again. */
void profile_summary__cut(struct profile_summary *summary, u32 cutoff);

#endif
