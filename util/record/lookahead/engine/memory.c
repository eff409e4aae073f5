// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/record/lookahead/engine/memory.h"

#define POOL_SIZE (MEMORY_PAGES * MODEL_PAGE)
/* The pool has a spare page on each side, as a masked operand may reach beyond its page. */
#define MARKS_OFFSET (POOL_SIZE + 2 * MODEL_PAGE)
/* The pages that a run uses first, such as the top of the stack, the thread was just using. */
#define RESIDENT_PAGES 4
#define ALL_LINES (~0ULL)
/* The first access to each line of a watched page is slow. Past this many, all lines count as used. */
#define MAX_WATCHED_ACCESSES 512
/* A line can change and change back. A few pages, where that is likely, get more chances to show it. */
#define RECHECKS 4
/* That is what a lock does, and often what it guards: the pages first used in so many branches. */
#define LOCK_RECHECKS 10
#define GUARDED_BRANCHES 32
#define MAX_EXTRA_RECHECKS 6
/* Of the time that a run has, this much is kept for the checks after it, and more for each page. */
#define CHECK_NS (60 * NSEC_PER_USEC)
#define FIRST_RECHECK_NS (4 * NSEC_PER_USEC)
#define MAX_RECHECK_NS (20 * NSEC_PER_USEC)
/* A held thread may be given a turn at any time. At most this much of a run is then lost. */
#define HOLD_CHECK_NS (200 * NSEC_PER_USEC)

enum recheck {
	RECHECK_ALL,
	RECHECK_LIKELY, /* pages that are new, or are known to change where the run used them */
	RECHECK_LOCKED, /* locks and what they guard, where the run is still held to be certain */
};

static void *memory__data(struct model_memory *view, u64 addr, size_t size, bool write);
static void memory__lock(struct model_memory *view, u64 addr);
static bool memory__peek(struct model_memory *view, u64 addr, u64 *word);

void memory__init(struct memory *memory, struct page_history *history)
{
	/* The C library maps so large a block afresh, so only the pages in use cost anything. */
	memory->allocation = xcalloc(1, MODEL_PAGE + 2 * MARKS_OFFSET);
	memory->pool = (u8 *)model__page_of((uintptr_t)memory->allocation) + 2 * MODEL_PAGE;
	memory->view.marks_offset = MARKS_OFFSET;
	memory->history = history;
	memory->recheck_ns = FIRST_RECHECK_NS;
	memory->view.data = memory__data;
	memory->view.peek = memory__peek;
	memory->view.lock = memory__lock;
}

void memory__exit(struct memory *memory)
{
	free(memory->allocation);
	hashmap__exit(&memory->by_addr);
	hashmap__exit(&memory->by_origin);
	maps__exit(&memory->maps);
}

void memory__reset(struct memory *memory, const struct task *task, const struct task_usage *held,
		   u64 deadline)
{
	maps__reset(&memory->maps, task->fds[TASK_MAPS]);
	pages__reset(&memory->source, task);
	hashmap__clear(&memory->by_addr);
	hashmap__clear(&memory->by_origin);
	if (memory->view.has_marks)
		memset(memory->pool - MODEL_PAGE + MARKS_OFFSET, 0,
		       memory->pool_next - memory->pool + 2 * MODEL_PAGE);
	memory->view.has_marks = false;
	memory->view.interrupt_flag = 0;
	memory->task = task;
	memory->deadline = deadline;
	memory->view.deadline = deadline - CHECK_NS;
	memory->certain = memory->stable = memory->unchecked = SIZE_MAX;
	memory->held = held;
	memory->escaped = false;
	memory->next_check = clock__now() + HOLD_CHECK_NS;
	memory->guarded_until = 0;
	memory->nr_pages = memory->data_pages = memory->watched_accesses = 0;
	memory->pool_next = memory->pool;
}

static void *memory__fail(struct memory *memory, enum model_end why)
{
	memory->failure = memory->view.failure = why;
	return NULL;
}

static size_t memory__room(const struct memory *memory)
{
	return (memory->pool + POOL_SIZE - memory->pool_next) / MODEL_PAGE;
}

/* There must be room. */
static u8 *memory__duplicate(struct memory *memory, const u8 *bytes)
{
	if (memory->view.has_marks)
		memcpy(memory->pool_next + MARKS_OFFSET, bytes + MARKS_OFFSET, MODEL_PAGE);
	memory->pool_next += MODEL_PAGE;
	return memcpy(memory->pool_next - MODEL_PAGE, bytes, MODEL_PAGE);
}

u64 vma__origin(const struct vma *map, u64 addr)
{
	u64 file = hash_pair((u64)map->major << 32 | map->minor, map->inode);

	return hash_pair(file, map->offset + addr - map->start) | 1;
}

u64 memory__origin(struct memory *memory, const struct vma *map, u64 addr)
{
	enum page_state state;

	if (!map->inode && !(map->flags & VMA_SHARED))
		return 0;
	state = pages__state(&memory->source, addr);
	return state == PAGE_PRIVATE || state == PAGE_SWAPPED ? 0 : vma__origin(map, addr);
}

/* Each address has its own copy, so a write to one would not show in the other. */
static bool memory__allow_alias(struct memory *memory, struct page_copy *page)
{
	struct hashmap_entry *entry = hashmap__get(&memory->by_origin, page->origin, 0);
	struct page_copy *other = entry->ptr;

	if (!other) {
		entry->ptr = page;
		return true;
	}
	other->aliased = page->aliased = true;
	return !(other->written && other->flags & VMA_SHARED);
}

bool memory__check_hold(struct memory *memory)
{
	struct task_usage usage;

	if (memory->held && !memory->escaped)
		memory->escaped = !task__usage(memory->task, &usage) ||
				  memcmp(&usage, memory->held, sizeof(usage));
	if (memory->escaped)
		return false;
	memory->unchecked = SIZE_MAX;
	memory->next_check = clock__now() + HOLD_CHECK_NS;
	return true;
}

struct page_copy *memory__page(struct memory *memory, u64 addr)
{
	struct hashmap_entry *entry = hashmap__find(&memory->by_addr, addr, 0);
	struct page_copy *page = &memory->pages[memory->nr_pages];
	const struct vma *map;
	u64 now;

	if (entry)
		return entry->ptr;
	now = clock__now();
	if (!memory__room(memory) || now > memory->deadline ||
	    (now > memory->next_check && !memory__check_hold(memory)))
		return memory__fail(memory, MODEL_LIMIT);
	map = maps__find(&memory->maps, addr);
	if (map && !(map->flags & VMA_READ))
		return memory__fail(memory, MODEL_FAULT);
	/* With no mapping, a stack may be about to grow there. */
	if (!map || !pages__read(&memory->source, &memory->maps, map, addr, memory->pool_next))
		return memory__fail(memory, MODEL_UNREADABLE);

	*page = (struct page_copy){ .addr = addr,
				    .bytes = memory->pool_next,
				    .flags = map->flags,
				    .origin = memory__origin(memory, map, addr) };
	if (page->origin && !memory__allow_alias(memory, page))
		return memory__fail(memory, MODEL_ALIASED);
	hashmap__get(&memory->by_addr, addr, 0)->ptr = page;
	memory->pool_next += MODEL_PAGE;
	memory->nr_pages++;
	return page;
}

/* Returns the page's slot in the history. Forked processes share theirs. */
static size_t memory__history_slot(const struct memory *memory, const struct page_copy *page,
				   u32 *tag)
{
	u64 hash = hash_pair(memory->task->state.program, page->addr);

	*tag = hash >> 32;
	return hash % HISTORY_SLOTS;
}

static void memory__note_first_use(struct memory *memory, struct page_copy *page)
{
	struct page_history *history = memory->history;
	u32 tag;
	size_t slot = memory__history_slot(memory, page, &tag);

	page->is_data = true;
	memory->view.first = ++memory->data_pages > RESIDENT_PAGES;
	page->is_new = memory->view.cold = history->used[slot] != tag;
	if (page->is_new)
		history->used[slot] = tag;
	page->first_use = memory->view.position;
	memory->unchecked = min(memory->unchecked, page->first_use);
	page->may_change = page->flags & VMA_SHARED ||
			   (page->flags & VMA_WRITE && memory->task->state.has_siblings);
	if (!page->may_change)
		return;
	memory->view.deadline -= memory->recheck_ns;
	page->locked |= page->first_use < memory->guarded_until;
	if (history->changed[slot].tag == tag) {
		page->watched_lines = history->changed[slot].lines;
		page->contended_lines = history->changed[slot].contended;
	}
	page->used_lines = page->watched_lines ? 0 : ALL_LINES;
}

/* A run is true of a thread that is not interrupted, so that flag's line casts no doubt on it. */
static u64 memory__relevant_lines(const struct memory *memory, const struct page_copy *page)
{
	u64 offset = memory->view.interrupt_flag - page->addr;

	return offset < MODEL_PAGE ? ~(1ULL << offset / MODEL_LINE) : ALL_LINES;
}

/* For the @size bytes at @offset in @page. */
static void memory__watch(struct memory *memory, struct page_copy *page, size_t offset, size_t size)
{
	u64 lines = (2ULL << (offset + size - 1) / MODEL_LINE) - (1ULL << offset / MODEL_LINE);
	u64 watched = page->watched_lines & memory__relevant_lines(memory, page);

	if (++memory->watched_accesses > MAX_WATCHED_ACCESSES)
		lines = ALL_LINES;
	else
		memory->view.watched = true;
	if (lines & watched && !(page->used_lines & watched))
		page->first_watched_use = memory->view.position;
	if (lines & watched & page->contended_lines)
		memory->certain = min(memory->certain, memory->view.position);
	page->used_lines |= lines;
}

/* The @size bytes at @addr lie in one page. */
static struct page_copy *memory__touch(struct memory *memory, u64 addr, size_t size, bool write)
{
	struct page_copy *page = memory__page(memory, model__page_of(addr));

	if (!page)
		return NULL;
	if (!page->is_data)
		memory__note_first_use(memory, page);
	if (page->watched_lines && page->used_lines != ALL_LINES)
		memory__watch(memory, page, addr % MODEL_PAGE, size);
	if (!write || page->written)
		return page;

	if (!(page->flags & VMA_WRITE))
		return memory__fail(memory, MODEL_FAULT);
	if (page->aliased && page->flags & VMA_SHARED)
		return memory__fail(memory, MODEL_ALIASED);
	if (page->may_change) {
		if (!memory__room(memory))
			return memory__fail(memory, MODEL_LIMIT);
		page->original = memory__duplicate(memory, page->bytes);
	}
	page->written = true;
	return page;
}

static void memory__move_to_end(struct memory *memory, struct page_copy *page)
{
	if (page->bytes + MODEL_PAGE != memory->pool_next)
		page->bytes = memory__duplicate(memory, page->bytes);
}

static void *memory__data(struct model_memory *view, u64 addr, size_t size, bool write)
{
	struct memory *memory = container_of(view, struct memory, view);
	size_t offset = addr % MODEL_PAGE, here = min(size, (size_t)(MODEL_PAGE - offset));
	struct page_copy *page, *next;

	view->first = view->cold = view->watched = false;
	page = memory__touch(memory, addr, here, write);
	if (!page)
		return NULL;
	if (here < size) {
		next = memory__touch(memory, addr + here, size - here, write);
		if (!next)
			return NULL;
		if (next->bytes != page->bytes + MODEL_PAGE) {
			if (memory__room(memory) < 2)
				return memory__fail(memory, MODEL_LIMIT);
			memory__move_to_end(memory, page);
			memory__move_to_end(memory, next);
		}
	}
	return page->bytes + offset;
}

static void memory__lock(struct model_memory *view, u64 addr)
{
	struct memory *memory = container_of(view, struct memory, view);
	struct page_copy *page = memory__page(memory, model__page_of(addr));

	if (page)
		page->locked = true;
	memory->guarded_until = view->position + GUARDED_BRANCHES;
}

static bool memory__peek(struct model_memory *view, u64 addr, u64 *word)
{
	struct memory *memory = container_of(view, struct memory, view);
	const struct page_copy *page = memory__page(memory, model__page_of(addr));

	if (!page || addr % sizeof(*word))
		return false;
	memcpy(word, page->bytes + addr % MODEL_PAGE, sizeof(*word));
	return true;
}

static u64 differing_lines(const u8 *a, const u8 *b)
{
	u64 lines = 0;

	if (!memcmp(a, b, MODEL_PAGE))
		return 0;
	for (size_t at = 0; at < MODEL_PAGE; at += MODEL_LINE)
		lines |= (u64) !!memcmp(a + at, b + at, MODEL_LINE) << at / MODEL_LINE;
	return lines;
}

/* The run's position when it first used a part of @page that has changed since; or SIZE_MAX. */
static size_t memory__first_change(struct memory *memory, const struct page_copy *page)
{
	const struct vma *map = maps__find(&memory->maps, page->addr);
	u8 now[MODEL_PAGE] __attribute__((aligned(MODEL_LINE)));
	u64 lines, contended;
	size_t slot;
	u32 tag;

	if (!map || memory->escaped ||
	    !pages__read(&memory->source, &memory->maps, map, page->addr, now))
		return page->first_use;
	lines = differing_lines(now, page->original ?: page->bytes);
	/* Until a page is watched, we do not know which of its lines the run used. */
	contended = page->watched_lines || page->locked ? lines & page->used_lines : 0;
	/* The thread's own changes say nothing of other threads. */
	if ((lines & ~page->watched_lines || contended & ~page->contended_lines) &&
	    memory__check_hold(memory)) {
		slot = memory__history_slot(memory, page, &tag);
		memory->history->changed[slot].tag = tag;
		memory->history->changed[slot].lines = lines | page->watched_lines;
		memory->history->changed[slot].contended = contended | page->contended_lines;
	}
	lines &= page->used_lines & memory__relevant_lines(memory, page);
	if (!lines)
		return SIZE_MAX;
	return lines & ~page->watched_lines ? page->first_use : page->first_watched_use;
}

static bool memory__needs_recheck(const struct memory *memory, const struct page_copy *page,
				  enum recheck which)
{
	if (!page->may_change || page->first_use >= memory->stable)
		return false;
	if (which == RECHECK_LIKELY)
		return page->is_new || page->used_lines & page->watched_lines;
	return which == RECHECK_ALL || (page->locked && page->first_use < memory->certain);
}

/* Returns how many pages it read. */
static size_t memory__recheck_some(struct memory *memory, enum recheck which)
{
	size_t nr = 0, most = which == RECHECK_ALL ? MEMORY_PAGES : MAX_EXTRA_RECHECKS;

	for (size_t i = 0; i < memory->nr_pages && nr < most; i++) {
		const struct page_copy *page = &memory->pages[i];
		bool late;

		if (!memory__needs_recheck(memory, page, which))
			continue;
		/* A few may go past the deadline, or a run that ended late would be lost whole. */
		late = ++nr > MAX_EXTRA_RECHECKS && clock__now() > memory->deadline;
		memory->stable = min(memory->stable,
				     late ? page->first_use : memory__first_change(memory, page));
		memory->certain = min(memory->certain, memory->stable);
	}
	return nr;
}

void memory__recheck(struct memory *memory)
{
	u64 start = clock__now(), each;
	size_t nr = memory__recheck_some(memory, RECHECK_ALL);

	if (!nr)
		return;
	each = min((clock__now() - start) / nr, (u64)MAX_RECHECK_NS);
	memory->recheck_ns = (memory->recheck_ns * 7 + each) / 8;
	for (int pass = 1; pass < RECHECKS; pass++)
		memory__recheck_some(memory, RECHECK_LIKELY);
	for (int pass = 1; pass < LOCK_RECHECKS; pass++)
		memory__recheck_some(memory, RECHECK_LOCKED);
}
