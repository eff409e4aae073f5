// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/lookahead/code.h"

#define MAX_HASHES 65536
/* How far past its first byte a branch instruction can reach. */
#define INSN_TAIL 14

void code__exit(struct code *code)
{
	vec__exit(&code->used);
	hashmap__exit(&code->versions);
	hashmap__exit(&code->hashes);
}

void code__select(struct code *code, u64 program)
{
	struct hashmap_entry *entry;

	if (code->stale)
		hashmap__remove(&code->versions, code->program, 0);
	if (code->hashes.nr + code->versions.nr > MAX_HASHES) {
		hashmap__clear(&code->hashes);
		hashmap__clear(&code->versions);
	}
	entry = hashmap__get(&code->versions, program, 0);
	code->version = entry && entry->val ? entry->val : ++code->last_version;
	if (entry)
		entry->val = code->version;
	code->program = program;
	code->stale = false;
}

/* Never 0. Four independent lanes keep the multiplier busy. */
static u64 hash_page(const u8 *bytes)
{
	const u64 *words = (const u64 *)bytes;
	u64 lanes[4] = {};

	for (size_t i = 0; i < MODEL_PAGE / sizeof(*words); i += 4) {
#pragma GCC unroll 4
		for (size_t j = 0; j < 4; j++) {
			u64 mixed = (lanes[j] ^ words[i + j]) * 0x9e3779b97f4a7c15ULL;

			lanes[j] = mixed << 29 | mixed >> 35;
		}
	}
	return hash_pair(hash_pair(lanes[0], lanes[1]), hash_pair(lanes[2], lanes[3])) | 1;
}

const u8 *code__page(struct code *code, struct memory *memory, u64 addr)
{
	struct page_copy *page = memory__page(memory, addr);
	struct hashmap_entry *known;

	if (!page)
		return NULL;
	memory->failure = page->flags & MAPPING_EXEC ? MODEL_NEW_CODE : MODEL_FAULT;
	/* Code may be written through a second mapping of the same pages. */
	if (!(page->flags & MAPPING_EXEC) || page->written ||
	    (page->flags & MAPPING_SHARED && memory->wrote_shared))
		return NULL;
	if (page->hashed)
		return page->bytes;

	known = hashmap__get(&code->hashes, code->version, addr);
	if (known) {
		u64 hash = hash_page(page->bytes);

		known->val = known->val ?: hash;
		page->hashed = known->val == hash;
	}
	code->stale |= !page->hashed;
	return page->hashed ? page->bytes : NULL;
}

/* The numbers of the first and last page of the code that leads up to branch @i and includes it. */
static void range_of(const struct model_run *run, size_t i, u64 *first, u64 *last)
{
	u64 start = i ? run->branches[i - 1].to : run->start;

	*first = start / MODEL_PAGE;
	*last = ((i < run->nr ? run->branches[i].from : start) + INSN_TAIL) / MODEL_PAGE;
}

static int compare_addrs(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

/* List the pages, of those that the model has been given, that @run went through. */
static int code__list_used(struct code *code, const struct model_run *run)
{
	u64 seen[512] = {}, page, last;
	size_t nr = 0;

	code->used.nr = 0;
	/* With the code after the last branch: a run may have ended there on stale code. */
	for (size_t i = 0; i <= run->nr; i++) {
		for (range_of(run, i, &page, &last); page <= last; page++) {
			u64 *slot = &seen[page % ARRAY_SIZE(seen)];

			if (*slot == page)
				continue;
			*slot = page;
			if (hashmap__find(&code->hashes, code->version, page * MODEL_PAGE) &&
			    vec__push(&code->used, page * MODEL_PAGE))
				return -ENOMEM;
		}
	}
	vec__sort(&code->used, compare_addrs);
	vec__for_each(&code->used, addr)
		if (!nr || code->used.v[nr - 1] != *addr)
			code->used.v[nr++] = *addr;
	code->used.nr = nr;
	return 0;
}

static void cut_at_page(struct model_run *run, u64 page, enum model_end why)
{
	u64 first, last;

	for (size_t i = 0; i < run->nr; i++) {
		range_of(run, i, &first, &last);
		if (page >= first && page <= last) {
			run->nr = i;
			run->end = why;
		}
	}
}

/* The newest target has not been run, and if it is no code it may be the program's data. */
static void check_last_target(struct memory *memory, struct model_run *run)
{
	const struct mapping *map = maps__find(&memory->maps, run->branches[run->nr - 1].to);

	if (!map || !(map->flags & MAPPING_EXEC)) {
		run->nr--;
		run->end = MODEL_FAULT;
	}
}

void code__check(struct code *code, struct memory *memory, struct model_run *run)
{
	code->stale |= !!code__list_used(code, run);
	if (code->stale)
		return;
	memory__prefetch(memory, code->used.v, code->used.nr);
	vec__for_each(&code->used, addr)
		if (!code__page(code, memory, *addr))
			cut_at_page(run, *addr / MODEL_PAGE, memory->failure);
	if (run->nr)
		check_last_target(memory, run);
}
