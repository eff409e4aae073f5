// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/lookahead/code.h"

#define MAX_HASHES 65536
/* How far past its first byte a branch instruction can reach. */
#define INSN_TAIL 14

void code__exit(struct code *code)
{
	vec__exit(&code->used);
	vec__exit(&code->unchecked);
	hashmap__exit(&code->versions);
	hashmap__exit(&code->hashes);
	hashmap__exit(&code->checked);
}

void code__select(struct code *code, const struct code_identity *identity)
{
	struct hashmap_entry *entry;
	u64 version;

	if (code->stale)
		hashmap__remove(&code->versions, code->identity.program, 0);
	if (code->hashes.nr + code->versions.nr > MAX_HASHES) {
		hashmap__clear(&code->hashes);
		hashmap__clear(&code->versions);
	}
	entry = hashmap__get(&code->versions, identity->program, 0);
	version = entry && entry->val ? entry->val : ++code->last_version;
	if (entry)
		entry->val = version;

	if (!identity->epoch || identity->epoch != code->identity.epoch || code->stale)
		hashmap__clear(&code->checked);
	code->version = version;
	code->identity = *identity;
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
	memory->failure = page->flags & VMA_EXEC ? MODEL_NEW_CODE : MODEL_FAULT;
	/* Code may be written through a second mapping of the same pages. */
	if (!(page->flags & VMA_EXEC) || page->written ||
	    (page->flags & VMA_SHARED && memory->wrote_shared))
		return NULL;
	if (page->hashed)
		return page->bytes;

	known = hashmap__get(&code->hashes, code->version, addr);
	if (known) {
		u64 hash = hash_page(page->bytes);

		known->val = known->val ?: hash;
		page->hashed = known->val == hash;
	}
	if (page->hashed && !(page->flags & (VMA_WRITE | VMA_SHARED)))
		hashmap__get(&code->checked, code->identity.image ^ code->version, addr);
	code->stale |= !page->hashed;
	return page->hashed ? page->bytes : NULL;
}

/* The numbers of the first and last page of the code that leads up to branch @i and includes it. */
static inline void range_of(const struct model_run *run, size_t i, u64 *first, u64 *last)
{
	u64 start = i ? run->branches[i - 1].to : run->start;

	*first = start / MODEL_PAGE;
	*last = ((i < run->nr ? run->branches[i].from : start) + INSN_TAIL) / MODEL_PAGE;
}

/* A page that nothing can write is as it was checked, unless it has been unmapped. */
static bool code__is_checked(const struct code *code, struct memory *memory, u64 addr)
{
	const struct vma *map = maps__find(&memory->maps, addr);

	return map && (map->flags & ~VMA_READ) == VMA_EXEC &&
	       hashmap__find(&code->checked, code->identity.image ^ code->version, addr);
}

static int code__add_used(struct code *code, struct memory *memory, u64 addr)
{
	if (!hashmap__find(&code->hashes, code->version, addr))
		return 0;
	vec__for_each(&code->used, used)
		if (*used == addr)
			return 0;
	return vec__push(&code->used, addr)		    ?:
		       code__is_checked(code, memory, addr) ? 0 :
							      vec__push(&code->unchecked, addr);
}

/* List the pages, of those that the model has been given, that @run went through. */
static int code__list_used(struct code *code, struct memory *memory, const struct model_run *run)
{
	u64 seen[512] = {}, page, last;

	code->used.nr = code->unchecked.nr = 0;
	/* With the code after the last branch: a run may have ended there on stale code. */
	for (size_t i = 0; i <= run->nr; i++) {
		for (range_of(run, i, &page, &last); page <= last; page++) {
			u64 *slot = &seen[page % ARRAY_SIZE(seen)];

			if (*slot != page && code__add_used(code, memory, page * MODEL_PAGE))
				return -ENOMEM;
			*slot = page;
		}
	}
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
	const struct vma *map = maps__find(&memory->maps, run->branches[run->nr - 1].to);

	if (!map || !(map->flags & VMA_EXEC)) {
		run->nr--;
		run->end = MODEL_FAULT;
	}
}

void code__check(struct code *code, struct memory *memory, struct model_run *run)
{
	code->stale |= !!code__list_used(code, memory, run);
	if (code->stale)
		return;
	memory__prefetch(memory, code->unchecked.v, code->unchecked.nr);
	vec__for_each(&code->unchecked, addr)
		if (!code__page(code, memory, *addr))
			cut_at_page(run, *addr / MODEL_PAGE, memory->failure);
	if (run->nr)
		check_last_target(memory, run);
}
