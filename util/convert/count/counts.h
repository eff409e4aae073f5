/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_COUNT_COUNTS_H
#define AUTOFDO_UTIL_CONVERT_COUNT_COUNTS_H

#include <linux/types.h>
#include "util/base/vec.h"

/* This holds execution counts by address. Every output is made from them. */

/* This stands for the end of a branch that is unknown, or lies in another binary. */
#define COUNTS_FOREIGN ((u64)-1)

enum counts_kind {
	/* From branch stacks: execution counts. Code outside the spans was not seen to run. */
	COUNTS_TRACED,
	/* From addresses and the control-flow graph: estimated execution counts, and branches. */
	COUNTS_INFERRED,
	/* Raw sampled addresses. Spans are one byte long, and branches are calls, scaled apart. */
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

/* The vec__ macros work on this. */
struct branches {
	struct branch *v;
	size_t nr, cap;
};

/* What ran in one binary, by ELF virtual address. An average sample adds 1, and no count is 0. */
struct counts {
	enum counts_kind kind;
	VEC(struct span) spans; /* sorted and disjoint */
	VEC(struct range) ranges; /* Sorted. The spans are their sum. COUNTS_SAMPLED has none. */
	struct branches branches; /* sorted by source, then target */
	/* The final targets of the branches that went to a retpoline thunk, in the same order. */
	struct branches retpolines;
};

/* Return the first span that ends after @addr, or the end of the array. */
const struct span *counts__span_from(const struct counts *counts, u64 addr);
/* Return how often the instruction at @addr ran. */
u64 counts__at(const struct counts *counts, u64 addr);
/* Sort the branches, and add up those with the same ends. */
void branches__sort(struct branches *branches);

static inline void counts__sort_branches(struct counts *counts)
{
	branches__sort(&counts->branches);
}

void counts__exit(struct counts *counts);

#endif
