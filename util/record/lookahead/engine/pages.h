/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_PAGES_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_PAGES_H

/*
 * Reading another process's pages with no effect on it.
 *
 * /proc/PID/mem, unlike process_vm_readv(), does not pin a page, so one that is shared since a
 * fork stays shared and a huge one stays whole. And only pages that /proc/PID/pagemap shows to
 * be ordinary memory, present in the process's own page tables, are read. So nothing is faulted
 * in or swapped in, and no userfaultfd handler, file server or device driver is ever asked.
 */

#include "arch/model.h"
#include "util/record/lookahead/engine/maps.h"
#include "util/record/lookahead/engine/task.h"

#define PAGEMAP_CHUNK 8

enum page_state {
	PAGE_ABSENT,
	PAGE_SWAPPED,
	PAGE_PRIVATE, /* anonymous, or the process's own copy of a file's */
	PAGE_FILE, /* or shared memory */
};

/* A cache of pagemap entries. Zero-initialize it. */
struct pages {
	const struct task *task;
	u64 generation;
	struct pagemap_chunk {
		u64 generation, first;
		u64 entries[PAGEMAP_CHUNK];
	} chunks[128];
};

/* Note where our own vDSO keeps its data. Call it once, while files may still be opened. */
void pages__find_clock(void);

/* Forget what pagemap has said, and turn to the process of @task, which is borrowed. */
void pages__reset(struct pages *pages, const struct task *task);
enum page_state pages__state(struct pages *pages, u64 addr);
/* Copy the page at @addr, which lies in @map, to @to. False if that could have an effect. */
bool pages__read(struct pages *pages, struct maps *maps, const struct vma *map, u64 addr, u8 *to);

#endif
