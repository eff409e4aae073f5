/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_LAYOUT_BLOCK_MAP_H
#define AUTOFDO_UTIL_CONVERT_LAYOUT_BLOCK_MAP_H

#include "util/base/cursor.h"
#include "util/base/vec.h"

/* This reads the map of basic blocks that Clang's -fbasic-block-address-map puts in a binary. */

#define BLOCK_MAP_SECTION ".llvm_bb_addr_map"
#define BLOCK_MAP_MAX_BLOCKS (1 << 28)

struct mapped_block {
	u64 address;
	u32 size;
	u32 id; /* The compiler knows the block by this number. */
	bool returns, falls_through;
};

struct mapped_function {
	u64 address;
	/* Its blocks are these of ->blocks. There is at least one, and the entry is first. */
	size_t first, nr;
};

/* A zero-initialized struct block_map is empty. */
struct block_map {
	VEC(struct mapped_function) functions; /* by address */
	VEC(struct mapped_block) blocks;
};

/* Fill the empty @map from the @section of a 64-bit binary. A failure leaves it empty. */
int block_map__parse(struct block_map *map, struct cursor section, struct error *err);
/* Return the function that starts at @address, or NULL. */
const struct mapped_function *block_map__find(const struct block_map *map, u64 address);
void block_map__exit(struct block_map *map);

#endif
