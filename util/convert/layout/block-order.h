/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_LAYOUT_BLOCK_ORDER_H
#define AUTOFDO_UTIL_CONVERT_LAYOUT_BLOCK_ORDER_H

#include "util/convert/count/counts.h"
#include "util/convert/layout/block-map.h"

/* This puts counts on the basic blocks and edges of a function, and orders the blocks that ran. */

/* This lists blocks by the compiler's ids. */
typedef VEC(u32) block_order;

/*
 * Fill the empty @order with the blocks that ran. It starts with the entry even if that has no
 * count. Unless @reorders is set, the blocks stay in the map's order. With @keeps_cold, the blocks
 * that did not run follow.
 */
void block_order__build(block_order *order, const struct block_map *map,
			const struct mapped_function *function, const struct counts *counts,
			bool reorders, bool keeps_cold);

#endif
