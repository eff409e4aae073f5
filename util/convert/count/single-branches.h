/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_COUNT_SINGLE_BRANCHES_H
#define AUTOFDO_UTIL_CONVERT_COUNT_SINGLE_BRANCHES_H

#include "util/convert/count/counts.h"
#include "util/symbol/binary.h"

/*
 * This rebuilds ranges from branches that were sampled one at a time, taken or not, as by Arm SPE.
 * Wherever a branch went, the code then ran on to the next branch instruction, so each sample
 * counts once for that stretch. Stretches are joined across the branches that were not taken.
 */

/* An end outside the binary is COUNTS_FOREIGN, and so is @to if the branch was not taken. */
struct single_branch {
	u64 from, to;
	bool taken;
	u64 count, first_time;
	double half; /* as in struct run */
};

/* A range, or a sampled address, by its addresses in the binary. */
struct extent {
	u64 start, last, end; /* @end follows the last instruction */
	u64 count, first_time;
	double half;
};

typedef VEC(struct single_branch) single_branch_list;
typedef VEC(struct extent) extent_list;

/* Whether the code of the loaded @binary has an instruction that can branch in this way. */
bool single_branch__fits(const struct single_branch *branch, const struct binary *binary);

/* Append the ranges that @branches imply to @extents, in no order. */
void single_branches__to_ranges(const single_branch_list *branches, const struct binary *binary,
				extent_list *extents);

#endif
