// SPDX-License-Identifier: GPL-2.0
/* Only process_vm_readv() reads: /proc/PID/mem and PTRACE_PEEKDATA would call into drivers. */
#include <sys/mman.h>
#include <sys/uio.h>
#include <linux/kernel.h>
#include "util/lookahead/memory.h"

#define POOL_SIZE (MEMORY_PAGES * MODEL_PAGE)
#define BATCH 128

int memory__init(struct memory *memory)
{
	/* With a spare page on each side, against an operand that is wider than the decoder says. */
	u8 *map = mmap(NULL, POOL_SIZE + 2 * MODEL_PAGE, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (map == MAP_FAILED)
		return -ENOMEM;
	memory->pool = map + MODEL_PAGE;
	return 0;
}

void memory__exit(struct memory *memory)
{
	if (memory->pool)
		munmap(memory->pool - MODEL_PAGE, POOL_SIZE + 2 * MODEL_PAGE);
	hashmap__exit(&memory->by_addr);
	maps__exit(&memory->maps);
}

void memory__reset(struct memory *memory, pid_t tid, int maps_fd)
{
	maps__reset(&memory->maps, tid, maps_fd);
	hashmap__clear(&memory->by_addr);
	memory->nr_pages = 0;
	memory->pool_next = memory->pool;
	memory->wrote_shared = false;
}

static void *memory__fail(struct memory *memory, enum model_end why)
{
	memory->failure = why;
	return NULL;
}

static size_t memory__room(const struct memory *memory)
{
	return (memory->pool + POOL_SIZE - memory->pool_next) / MODEL_PAGE;
}

static struct page_copy *memory__find(const struct memory *memory, u64 addr)
{
	struct hashmap_entry *entry = hashmap__find(&memory->by_addr, addr, 0);

	return entry ? entry->ptr : NULL;
}

/* Fill in @page, but for its bytes, if it may be read. */
static bool memory__admit(struct memory *memory, u64 addr, struct page_copy *page)
{
	const struct vma *map = maps__find(&memory->maps, addr);

	/* A stack may be about to grow to an address that is not mapped. */
	if (!map || map->flags & VMA_DEVICE)
		return memory__fail(memory, MODEL_UNREADABLE);
	if (!(map->flags & VMA_READ))
		return memory__fail(memory, MODEL_FAULT);
	*page = (struct page_copy){ .addr = addr, .flags = map->flags };
	return true;
}

/* Read the @nr pages that have been admitted after ->nr_pages, up to the first that fails. */
static void memory__read(struct memory *memory, size_t nr)
{
	struct iovec here = { memory->pool_next, nr * MODEL_PAGE }, there[BATCH];
	struct page_copy *page = &memory->pages[memory->nr_pages];
	size_t nr_ranges = 0;
	ssize_t got;

	for (size_t i = 0; i < nr; i++) {
		if (i && page[i].addr == page[i - 1].addr + MODEL_PAGE)
			there[nr_ranges - 1].iov_len += MODEL_PAGE;
		else
			there[nr_ranges++] = (struct iovec){ (void *)page[i].addr, MODEL_PAGE };
	}
	got = process_vm_readv(memory->maps.tid, &here, 1, there, nr_ranges, 0);
	for (; got >= (ssize_t)MODEL_PAGE; got -= MODEL_PAGE, page++) {
		struct hashmap_entry *entry = hashmap__get(&memory->by_addr, page->addr, 0);

		if (!entry)
			break;
		entry->ptr = page;
		page->bytes = memory->pool_next;
		memory->pool_next += MODEL_PAGE;
		memory->nr_pages++;
	}
}

struct page_copy *memory__page(struct memory *memory, u64 addr)
{
	struct page_copy *page = memory__find(memory, addr);

	if (page)
		return page;
	if (!memory__room(memory))
		return memory__fail(memory, MODEL_LIMIT);
	page = &memory->pages[memory->nr_pages];
	if (!memory__admit(memory, addr, page))
		return NULL;
	memory__read(memory, 1);
	return page->bytes ? page : memory__fail(memory, MODEL_UNREADABLE);
}

void memory__prefetch(struct memory *memory, const u64 *addrs, size_t nr)
{
	for (size_t i = 0; i < nr && memory__room(memory);) {
		size_t batch = 0, most = min(memory__room(memory), (size_t)BATCH);

		for (; i < nr && batch < most; i++)
			batch += !memory__find(memory, addrs[i]) &&
				 memory__admit(memory, addrs[i],
					       &memory->pages[memory->nr_pages + batch]);
		if (batch)
			memory__read(memory, batch);
	}
}

static struct page_copy *memory__touch(struct memory *memory, u64 addr, bool write)
{
	struct page_copy *page = memory__page(memory, addr);

	if (!page || !write)
		return page;
	if (!(page->flags & VMA_WRITE))
		return memory__fail(memory, MODEL_FAULT);
	page->written = true;
	memory->wrote_shared |= !!(page->flags & VMA_SHARED);
	return page;
}

static void memory__move_to_end(struct memory *memory, struct page_copy *page)
{
	if (page->bytes + MODEL_PAGE == memory->pool_next)
		return;
	page->bytes = memcpy(memory->pool_next, page->bytes, MODEL_PAGE);
	memory->pool_next += MODEL_PAGE;
}

void *memory__data(struct memory *memory, u64 addr, size_t size, bool write)
{
	struct page_copy *page = memory__touch(memory, model__page_of(addr), write), *next;

	if (!page)
		return NULL;
	if (addr % MODEL_PAGE + size > MODEL_PAGE) {
		next = memory__touch(memory, page->addr + MODEL_PAGE, write);
		if (!next)
			return NULL;
		if (next->bytes != page->bytes + MODEL_PAGE) {
			if (memory__room(memory) < 2)
				return memory__fail(memory, MODEL_LIMIT);
			memory__move_to_end(memory, page);
			memory__move_to_end(memory, next);
		}
	}
	return page->bytes + addr % MODEL_PAGE;
}

int memory__check_access(pid_t tid)
{
	char byte;
	struct iovec here = { &byte, 1 }, nowhere = { NULL, 1 };

	/* Permission is checked before the address. */
	return process_vm_readv(tid, &here, 1, &nowhere, 1, 0) < 0 && errno != EFAULT &&
			       errno != ESRCH ?
		       -errno :
		       0;
}
