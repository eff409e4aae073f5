/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_MEMORY_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_MEMORY_H

/*
 * A private copy of a thread's memory, read page by page as a run needs it.
 *
 * Other threads run on meanwhile, so pages that are copied at different moments can make up a
 * state that never existed. So what a run has used is read again afterwards. Its branches are
 * "stable" up to its first use of memory that has changed by then. As memory can also change and
 * change back, they are "certain" only up to its first use of a cache line that has changed
 * under an earlier run that used it. Other lines that change are most often other threads' own data.
 * A lock that no run has yet seen change is read again many times, as that is what locks do.
 */

#include <stdatomic.h>
#include "util/base/hashmap.h"
#include "util/record/lookahead/engine/pages.h"

/* The most that one run may copy. */
#define MEMORY_PAGES 1024
#define HISTORY_SLOTS 4096

/* What earlier runs have seen of pages. A slot holds one page, and races over it are harmless. */
struct page_history {
	atomic_uint used[HISTORY_SLOTS]; /* a tag for each page that was used lately */
	struct {
		atomic_uint tag;
		atomic_ullong lines; /* a bit for each cache line that another thread has changed */
		atomic_ullong contended; /* those that changed while a run was using them */
	} changed[HISTORY_SLOTS];
};

struct page_copy {
	u64 addr;
	u8 *bytes;
	u32 flags; /* the VMA_* flags of its mapping */
	u64 origin; /* what memory__origin() gave */
	bool written;
	bool matches; /* it has been found to be the code that the model knows */
	bool aliased; /* the run uses it at another address too */
	bool is_data; /* the run has loaded from it or stored to it */
	bool is_new; /* no recent run had done so */

	bool may_change; /* other threads can write it; only then are the members below used */
	bool locked; /* it holds a lock that the run took, or was first used soon after one */
	const u8 *original; /* its bytes as they were read, once the run has written to it */
	u64 watched_lines; /* the cache lines that earlier runs have seen change */
	u64 contended_lines; /* those of them that the earlier run was using */
	u64 used_lines; /* the lines that the run used; all, unless some are watched */
	size_t first_use, first_watched_use; /* how many branches the run had taken by then */
};

struct memory {
	struct model_memory view; /* all but ->code() is filled in here */
	struct page_history *history;
	struct maps maps;
	struct pages source;
	enum model_end failure; /* why a call returned NULL */
	u64 deadline; /* no page is read after it */
	size_t certain, stable; /* in branches */
	/* The usage of a held thread, which changes if it gets a turn. NULL if it is stopped. */
	const struct task_usage *held;
	u64 next_check; /* when to read that usage again */
	size_t guarded_until; /* the position up to which the latest lock is taken to be held */
	size_t unchecked; /* the branches before the first read that no check has followed */
	bool escaped; /* the held thread has run */

	const struct task *task;
	struct page_copy pages[MEMORY_PAGES];
	size_t nr_pages;
	struct hashmap by_addr, by_origin;
	u8 *allocation, *pool, *pool_next; /* the pool holds the copies of pages */
	u64 recheck_ns; /* what reading a page again usually takes */
	unsigned int data_pages, watched_accesses;
};

/* @memory starts zeroed. Borrows @history, which several may share. */
void memory__init(struct memory *memory, struct page_history *history);
void memory__exit(struct memory *memory);
/* Start an empty copy of the memory of @task, which is borrowed. */
void memory__reset(struct memory *memory, const struct task *task, const struct task_usage *held,
		   u64 deadline);

/* The copy of the page that starts at @addr, or NULL. */
struct page_copy *memory__page(struct memory *memory, u64 addr);
/* A hash, never 0, of the file and the offset that @map has at @addr. */
u64 vma__origin(const struct vma *map, u64 addr);
/* The same if the page there is the file's own, and 0 if it is private. */
u64 memory__origin(struct memory *memory, const struct vma *map, u64 addr);
/* False once a held thread has run; the branches past ->unchecked are then void. */
bool memory__check_hold(struct memory *memory);
/* After a run: read again what others may have changed, and lower ->stable and ->certain. */
void memory__recheck(struct memory *memory);

#endif
