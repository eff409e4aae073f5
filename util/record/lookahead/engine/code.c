// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/record/lookahead/engine/code.h"

#define MAX_PAGES 8192
#define MAX_MODULE_SIZE (1UL << 30)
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

/* Where one program has its modules. That holds until one of its pages is found to differ. */
struct program_code {
	u64 version; /* This is also the key of its module 0. */
	u64 own_start, own_end; /* These enclose all the code that has been put in module 0. */
	VEC(struct model_module) modules;
};

static void program_code__delete(struct program_code *program)
{
	vec__exit(&program->modules);
	free(program);
}

static void code__forget(struct code *code)
{
	hashmap__for_each(&code->pages, entry)
		free(entry->ptr);
	hashmap__clear(&code->pages);
	hashmap__for_each(&code->programs, entry)
		program_code__delete(entry->ptr);
	hashmap__clear(&code->programs);
	hashmap__clear(&code->modules);
}

void code__exit(struct code *code)
{
	code__forget(code);
	hashmap__exit(&code->programs);
	hashmap__exit(&code->modules);
	hashmap__exit(&code->pages);
}

void code__select(struct code *code, u64 program, u64 epoch)
{
	struct hashmap_entry *entry;

	if (code->stale) {
		program_code__delete(code->current);
		hashmap__remove(&code->programs, code->program, 0);
	}
	if (code->pages.nr + code->programs.nr + code->modules.nr > MAX_PAGES)
		code__forget(code);
	entry = hashmap__get(&code->programs, program, 0);
	if (!entry->ptr) {
		code->current = entry->ptr = xmalloc(sizeof(struct program_code));
		*code->current = (struct program_code){ ++code->last_key, .own_start = UINT64_MAX };
	}
	code->current = entry->ptr;
	code->version = code->current->version;
	code->program = program;
	code->epoch = epoch;
	code->stale = false;
	code->runs++;
	code->now = clock__now();
	code->fresh_checks = 0;
}

/* Return the module that the current program is known to have at @addr, or else its module 0. */
static struct model_module code__known_module(const struct code *code, u64 addr)
{
	vec__for_each(&code->current->modules, module)
		if (addr - module->base - MODEL_PAGE < module->size)
			return *module;
	return (struct model_module){ .key = code->version };
}

/* Give the current program the module that @map is, unless that clashes with what it has. */
static bool code__add_module(struct code *code, const struct vma *map)
{
	struct model_module added = { .base = map->start - MODEL_PAGE,
				      .size = map->end - map->start };
	struct program_code *program = code->current;
	struct hashmap_entry *entry;

	if (!map->inode || (map->flags & ~VMA_READ) != VMA_EXEC || added.size > MAX_MODULE_SIZE ||
	    (map->start < program->own_end && map->end > program->own_start))
		return false;
	entry = hashmap__get(&code->modules, vma__origin(map, map->start), added.size);
	if (!entry->val)
		entry->val = ++code->last_key * MODEL_MODULES +
			     code->nr_modules++ % (MODEL_MODULES - 1) + 1;
	added.key = entry->val / MODEL_MODULES;
	added.number = entry->val % MODEL_MODULES;
	vec__for_each(&program->modules, other)
		if (other->number == added.number || (other->base < added.base + added.size &&
						      added.base < other->base + other->size))
			return false;
	vec__push(&program->modules, added);
	return true;
}

struct model_module code__module(struct code *code, struct memory *memory, u64 addr)
{
	struct model_module module = code__known_module(code, addr);
	struct program_code *program = code->current;
	const struct vma *map;

	if (module.number || (addr >= program->own_start && addr < program->own_end))
		return module;
	map = maps__find(&memory->maps, addr);
	if (map && code__add_module(code, map))
		return code__known_module(code, addr);
	program->own_start = min(program->own_start, (u64)model__page_of(addr));
	program->own_end = max(program->own_end, (u64)(model__page_of(addr) + MODEL_PAGE));
	return module;
}

/* Make the run void. If the page that differs is in a module, no program takes that module again. */
static void code__mark_stale(struct code *code, struct model_module module)
{
	code->stale = true;
	hashmap__for_each(&code->modules, entry)
		if (entry->val / MODEL_MODULES == module.key)
			entry->val = 0;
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

static struct code_page *code__keep(struct code *code, struct model_module module,
				    const struct page_copy *page)
{
	struct code_page *known = xmalloc(sizeof(*known));

	memset(known, 0, offsetof(struct code_page, bytes));
	memcpy(known->bytes, page->bytes, MODEL_PAGE);
	hashmap__get(&code->pages, module.key, page->addr - module.base)->ptr = known;
	return known;
}

const u8 *code__page(struct code *code, struct memory *memory, u64 addr)
{
	struct model_module module = code__module(code, memory, addr);
	const struct hashmap_entry *entry = hashmap__find(&code->pages, module.key,
							  addr - module.base);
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
	known = known ?: code__keep(code, module, page);
	if (!page->matches && memcmp(known->bytes, page->bytes, MODEL_PAGE)) {
		code__mark_stale(code, module);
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
	struct model_module module = code__known_module(code, addr);

	return !hashmap__find(&code->pages, module.key, addr - module.base) ||
	       code__page(code, memory, addr);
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
