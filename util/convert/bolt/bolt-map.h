/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_BOLT_BOLT_MAP_H
#define AUTOFDO_UTIL_CONVERT_BOLT_BOLT_MAP_H

#include "util/base/cursor.h"
#include "util/base/vec.h"

/*
 * This reads BOLT's address translation, which "llvm-bolt --enable-bat" leaves in the binary that
 * it writes. It says where each basic block and branch was in the function that BOLT was given.
 */

#define BOLT_MAP_SECTION ".note.bolt_bat"
#define BOLT_MAP_MAX_ENTRIES (1 << 28)

struct bolt_entry {
	u32 output; /* This is the offset in the fragment that BOLT wrote. */
	u32 input; /* This is the offset in the original function. */
	bool is_branch; /* It is a branch or call, and not the start of a block. */
};

/* A fragment is a contiguous part of a function: its hot part, or one that BOLT split off. */
struct bolt_fragment {
	u64 address;
	u64 function; /* the address of the hot part */
	size_t first, nr; /* The fragment has this range of ->entries, sorted by ->output. */
};

/* A zero-initialized struct bolt_map is empty. */
struct bolt_map {
	VEC(struct bolt_fragment) fragments; /* by address */
	VEC(struct bolt_entry) entries;
};

/* Fill the empty @map from the @section of LLVM 19 or later. A failure leaves it empty. */
int bolt_map__parse(struct bolt_map *map, struct cursor section, struct error *err);
/* Return the fragment that starts at @address, or NULL. */
const struct bolt_fragment *bolt_map__find(const struct bolt_map *map, u64 address);
void bolt_map__exit(struct bolt_map *map);

#endif
