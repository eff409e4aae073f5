// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/types.h>
#include "util/base/arena.h"
#include "util/base/xalloc.h"

#define HUGE_PAGE (2 << 20)
#define SMALLEST_BLOCK 1024
#define LARGEST_BLOCK (8 * HUGE_PAGE)

#ifndef __has_feature
#define __has_feature(name) 0
#endif

struct arena_block {
	struct arena_block *older;
	u64 data[];
};

static size_t arena__next_size(const struct arena *arena __maybe_unused)
{
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
	/* A block for each object lets the sanitizer see its end. */
	return 0;
#else
	return min_t(size_t, max_t(size_t, 2 * arena->size, SMALLEST_BLOCK), LARGEST_BLOCK);
#endif
}

static struct arena_block *arena_block__new(size_t size)
{
	struct arena_block *block = xcalloc(1, sizeof(*block) + size);
	size_t gap = -(uintptr_t)block % HUGE_PAGE;

	/* Huge pages save most page faults and TLB misses, where the kernel has them. */
	if (size >= gap + HUGE_PAGE)
		madvise((char *)block + gap, (size - gap) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
	return block;
}

void *arena__alloc(struct arena *arena, size_t size)
{
	if (size > PTRDIFF_MAX)
		xmalloc_failed(size);
	size = round_up(size, sizeof(u64));
	if (!arena->newest || size > arena->size - arena->used) {
		size_t usual = arena__next_size(arena), room = max(size, usual);
		struct arena_block *block = arena_block__new(room);

		block->older = arena->newest;
		*arena = (struct arena){ block, 0, room };
	}
	arena->used += size;
	return (char *)arena->newest->data + arena->used - size;
}

void arena__exit(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
	*arena = (struct arena){};
}
