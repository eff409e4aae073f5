/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_ARENA_H
#define AUTOFDO_UTIL_BASE_ARENA_H

#include <stddef.h>

/*
 * An arena holds many small objects side by side, and frees them together. A zero-initialized one
 * is empty.
 */
struct arena {
	struct arena_block *newest;
	size_t used, size; /* The newest block has used this many bytes, out of this size. */
};

/* Return @size zeroed bytes, aligned for a u64 or a pointer. */
void *arena__alloc(struct arena *arena, size_t size);
void arena__exit(struct arena *arena);

#endif
