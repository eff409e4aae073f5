/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_MEMORY_H
#define AUTOFDO_UTIL_LOOKAHEAD_MEMORY_H

#include "arch/model.h"
#include "util/lookahead/maps.h"

/* The most that one run may copy. */
#define MEMORY_PAGES 1024

struct page_copy {
	u64 addr;
	u8 *bytes;
	u32 flags; /* its mapping's */
	bool written;
	bool hashed; /* and found to be the code that the model knows */
};

/* A private copy of a thread's memory, read as it is needed. The thread's is never written. */
struct memory {
	struct maps maps;
	enum model_end failure; /* why a call returned NULL */
	bool wrote_shared;

	struct page_copy pages[MEMORY_PAGES];
	size_t nr_pages;
	struct hashmap by_addr;
	u8 *pool, *pool_next;
};

/* @memory starts zeroed. 0 or -ENOMEM. */
int memory__init(struct memory *memory);
void memory__exit(struct memory *memory);
/* Start an empty copy of thread @tid's memory. @maps_fd, which is borrowed, is its maps file. */
void memory__reset(struct memory *memory, pid_t tid, int maps_fd);

/* The copy of the page that starts at @addr, or NULL. */
struct page_copy *memory__page(struct memory *memory, u64 addr);
/* Read, in one system call, those of these pages that can be had and are not there yet. */
void memory__prefetch(struct memory *memory, const u64 *addrs, size_t nr);
/* As struct model_memory's ->data(). */
void *memory__data(struct memory *memory, u64 addr, size_t size, bool write);

/* Whether the system lets us read @tid's memory: 0 or -errno. */
int memory__check_access(pid_t tid);

#endif
