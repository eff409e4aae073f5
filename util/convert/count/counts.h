/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_COUNT_COUNTS_H
#define AUTOFDO_UTIL_CONVERT_COUNT_COUNTS_H

#include <linux/types.h>
#include "util/base/vec.h"

/* This holds execution counts by address. Every output is made from them. */

/* The end of a branch that lies in another binary, or nowhere known. */
#define COUNTS_FOREIGN ((u64)-1)

enum counts_kind {
	/* From branch stacks: execution counts. Code outside the spans was not seen to run. */
	COUNTS_TRACED,
	/* From addresses and the control-flow graph: estimated execution counts, and branches. */
	COUNTS_INFERRED,
	/* Addresses as sampled: each span is one byte. Any branches are calls, on another scale. */
	COUNTS_SAMPLED,
};

/* Each instruction that starts in [start, end) ran @count times. */
struct span {
	u64 start, end, count;
	u64 first_time; /* of the earliest sample there, in ns; 0 if unknown */
};

/* A straight run, from the instruction at @start through the one at @last. */
struct range {
	u64 start, last, count;
};

/* A taken jump, call or return. At most one end is COUNTS_FOREIGN. */
struct branch {
	u64 from, to, count, mispredicts;
};

/* Used as a VEC. */
struct branches {
	struct branch *v;
	size_t nr, cap;
};

/* What ran in one binary, by its ELF virtual addresses. An average sample adds 1; none is 0. */
struct counts {
	enum counts_kind kind;
	VEC(struct span) spans; /* sorted and disjoint */
	VEC(struct range) ranges; /* sorted; the spans are their sum. Empty for COUNTS_SAMPLED */
	struct branches branches; /* sorted by source, then target */
	/* For each of those that went to a retpoline thunk, where that led; sorted likewise. */
	struct branches retpolines;
};

/* The first span that ends after @addr, or the end of the array. */
const struct span *counts__span_from(const struct counts *counts, u64 addr);
/* How often the instruction at @addr ran. */
u64 counts__at(const struct counts *counts, u64 addr);
/* Sort the branches, and add up those with the same ends. */
void branches__sort(struct branches *branches);

static inline void counts__sort_branches(struct counts *counts)
{
	branches__sort(&counts->branches);
}

void counts__exit(struct counts *counts);

#endif
