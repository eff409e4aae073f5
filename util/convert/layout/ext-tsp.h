/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_LAYOUT_EXT_TSP_H
#define AUTOFDO_UTIL_CONVERT_LAYOUT_EXT_TSP_H

#include <linux/types.h>
#include "util/base/vec.h"

/*
 * This orders a function's basic blocks for a high ext-TSP score. An edge scores its count if it
 * falls through, and up to a tenth of that if it is a short jump. Chains of blocks are merged
 * greedily, the largest gain first; a merge may split one of the two chains.
 */

/* Merging takes quadratic time, so a graph with more edges keeps its order. */
#define EXT_TSP_MAX_EDGES 20000

struct layout_block {
	u64 size, count;
};

struct layout_edge {
	u32 from, to;
	u64 count;
};

/* Block 0 is the entry. */
struct layout_graph {
	VEC(struct layout_block) blocks;
	VEC(struct layout_edge) edges;
};

/* Write the number of each block to @order, starting with the entry. */
void ext_tsp__order(const struct layout_graph *graph, u32 *order);

#endif
