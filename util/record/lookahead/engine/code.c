// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/record/lookahead/engine/code.h"

#define MAX_PAGES 8192
/* How far past its first byte a branch instruction can reach. */
#define INSN_TAIL 14
/*
 * A debugger patches code with no record of it, which only pagemap shows. Asking that for every
 * page of every run costs too much, so beyond a run's first pages an answer is kept for a while.
 */
#define FRESH_CHECKS 8
#define TRUST_NS NSEC_PER_SEC

struct code_page {
	u64 run; /* the last in which it was found to match */
	/* If it matched as a page of a file: when, and which page (see memory__origin()). */
	u64 epoch, origin;
	/* The last processes that were seen not to have written to it, by a hash of the id. */
	struct {
		pid_t pid;
		u64 time;
	} unpatched[8];
	u8 bytes[MODEL_PAGE];
};

static void code__forget(struct code *code)
{
	hashmap__for_each(&code->pages, entry)
		free(entry->ptr);
	hashmap__clear(&code->pages);
	hashmap__clear(&code->versions);
}

void code__exit(struct code *code)
{
	code__forget(code);
	hashmap__exit(&code->versions);
	hashmap__exit(&code->pages);
}

void code__select(struct code *code, u64 program, u64 epoch)
{
	struct hashmap_entry *entry;

	if (code->stale)
		hashmap__remove(&code->versions, code->program, 0);
	if (code->pages.nr + code->versions.nr > MAX_PAGES)
		code__forget(code);
	entry = hashmap__get(&code->versions, program, 0);
	if (!entry->val)
		entry->val = ++code->last_version;

	code->version = entry->val;
	code->program = program;
	code->epoch = epoch;
	code->stale = false;
	code->runs++;
	code->now = clock__now();
	code->fresh_checks = 0;
}

/* Whether @known is still the file's own page, which matched; a patch makes a private copy. */
static bool code__still_matches(struct code *code, struct memory *memory, struct code_page *known,
				u64 addr)
{
	const struct vma *map = maps__find(&memory->maps, addr);
	pid_t pid = memory->task->pid;
	__typeof__(*known->unpatched) *seen = &known->unpatched[pid % ARRAY_SIZE(known->unpatched)];

	if (!map || (map->flags & ~VMA_READ) != VMA_EXEC || known->epoch != code->epoch ||
	    known->origin != vma__origin(map, addr))
		return false;
	if (code->fresh_checks++ >= FRESH_CHECKS && seen->pid == pid &&
	    code->now - seen->time < TRUST_NS)
		return true;
	if (!memory__origin(memory, map, addr))
		return false;
	seen->pid = pid;
	seen->time = code->now;
	return true;
}

static struct code_page *code__keep(struct code *code, const struct page_copy *page)
{
	struct code_page *known = xmalloc(sizeof(*known));

	memset(known, 0, offsetof(struct code_page, bytes));
	memcpy(known->bytes, page->bytes, MODEL_PAGE);
	hashmap__get(&code->pages, code->version, page->addr)->ptr = known;
	return known;
}

const u8 *code__page(struct code *code, struct memory *memory, u64 addr)
{
	const struct hashmap_entry *entry = hashmap__find(&code->pages, code->version, addr);
	struct code_page *known = entry ? entry->ptr : NULL;
	struct page_copy *page;

	/* A page that can be written is looked at each time, as the run itself may write it. */
	if (known && (known->run == code->runs || code__still_matches(code, memory, known, addr))) {
		known->run = code->runs;
		return known->bytes;
	}
	page = memory__page(memory, addr);
	if (!page)
		return NULL;
	memory->failure = page->flags & VMA_EXEC ? MODEL_NEW_CODE : MODEL_FAULT;
	if (!(page->flags & VMA_EXEC) || page->written)
		return NULL;
	known = known ?: code__keep(code, page);
	if (!page->matches && memcmp(known->bytes, page->bytes, MODEL_PAGE)) {
		code->stale = true;
		return NULL;
	}
	page->matches = true;
	known->epoch = code->epoch;
	known->origin = page->origin;
	if (!(page->flags & VMA_WRITE))
		known->run = code->runs;
	return known->bytes;
}

/* Whether the page at @addr still holds what the model was given. If not, ->failure says why. */
static bool code__check_page(struct code *code, struct memory *memory, u64 addr)
{
	return !hashmap__find(&code->pages, code->version, addr) || code__page(code, memory, addr);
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
	u64 seen[512] = {}, start = run->start;

	/* With the code after the last branch: a run may have ended there on stale code. */
	for (size_t i = 0; i <= run->nr && !code->stale; i++) {
		u64 last = ((i < run->nr ? run->branches[i].from : start) + INSN_TAIL) / MODEL_PAGE;

		for (u64 page = start / MODEL_PAGE; page <= last; page++) {
			u64 *slot = &seen[page % ARRAY_SIZE(seen)];

			if (*slot != page && !code__check_page(code, memory, page * MODEL_PAGE) &&
			    i < run->nr) {
				run->nr = i;
				run->end = memory->failure;
			}
			*slot = page;
		}
		if (i < run->nr)
			start = run->branches[i].to;
	}
	if (run->nr && !code->stale)
		check_last_target(memory, run);
}
