/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_LAYOUT_BLOCK_ORDER_H
#define AUTOFDO_UTIL_CONVERT_LAYOUT_BLOCK_ORDER_H

#include "util/convert/count/counts.h"
#include "util/convert/layout/block-map.h"

/* This puts counts on the basic blocks and edges of a function, and orders the blocks that ran. */

/* The compiler's ids of the blocks. */
typedef VEC(u32) block_order;

/*
 * Fill the empty @order, which starts with the entry even if that was not seen: 0 or -ENOMEM.
 * Unless @reorders, the blocks stay in the map's order. With @keeps_cold, all others follow them.
 */
int block_order__build(block_order *order, const struct block_map *map,
		       const struct mapped_function *function, const struct counts *counts,
		       bool reorders, bool keeps_cold);

#endif
