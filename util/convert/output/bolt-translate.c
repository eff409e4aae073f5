// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/kernel.h>
#include "util/base/strtab.h"
#include "util/convert/count/code.h"
#include "util/convert/output/bolt-translate.h"
#include "util/convert/bolt/bolt-map.h"
#include "util/symbol/elf-file.h"

/* A place in the original binary. A NULL @function is foreign code. */
struct location {
	const struct elf_symbol *function;
	u32 offset;
};

struct record {
	struct location from, to;
	u64 count, mispredicts;
};

struct entries {
	struct bolt_entry *v;
	size_t nr, cap;
};

/* A place in the sampled binary. */
struct position {
	/* Both are NULL for an address in another binary. */
	const struct elf_symbol *fragment, *function;
	struct entries entries; /* These are borrowed from the fragment. */
	size_t index; /* This is the last entry at or before the address. */
	bool is_moved; /* BOLT rewrote the fragment, so only its entries have an original offset. */
	u32 offset; /* This is the address's offset in the fragment. */
};

struct translator {
	const struct binary *binary;
	const struct counts *counts;
	struct bolt_map map;
	/* This maps a function that BOLT left alone to its blocks, as struct entries. */
	struct hashmap unmoved;
	struct hashmap targets; /* the addresses that sampled branches went to */
	VEC(struct record) records;
	struct strtab names;
	/* This numbers local symbols of one name; see translator__number_locals(). */
	struct hashmap local_numbers;
};

static int compare_entries(const void *left, const void *right)
{
	const struct bolt_entry *a = left, *b = right;

	return compare(a->output, b->output);
}

/* List the basic blocks of a function that BOLT left alone, since fdata needs those too. */
static void find_blocks(const struct translator *tr, const struct elf_symbol *function,
			struct entries *blocks)
{
	bool ended = false;
	struct code_insn insn;
	size_t nr = 1;

	vec__push(blocks, { 0, 0, false });
	for (u64 at = 0;
	     at < function->size && code__decode(tr->binary, function->address + at, &insn);
	     at += insn.size) {
		u64 target = insn.target - function->address;

		if (ended || hashmap__find(&tr->targets, function->address + at, 0))
			vec__push(blocks, { at, at, false });
		ended = insn.flow > INSN_PADDING && insn.flow != INSN_CALL;
		if (ended && target < function->size)
			vec__push(blocks, { target, target, false });
	}
	vec__sort(blocks, compare_entries);
	vec__for_each(blocks, block)
		if (block->output != blocks->v[nr - 1].output)
			blocks->v[nr++] = *block;
	blocks->nr = min(nr, blocks->nr);
}

static struct entries translator__unmoved(struct translator *tr, const struct elf_symbol *function)
{
	struct hashmap_entry *entry = hashmap__get(&tr->unmoved, (uintptr_t)function, 0);

	if (!entry->ptr) {
		entry->ptr = xcalloc(1, sizeof(struct entries));
		find_blocks(tr, function, entry->ptr);
	}
	return *(struct entries *)entry->ptr;
}

static struct position translator__find(struct translator *tr, u64 address)
{
	struct position pos = { .fragment = binary__symbol_at(tr->binary, address) };
	const struct bolt_fragment *moved;

	if (!pos.fragment)
		return pos;
	pos.offset = address - pos.fragment->address;
	moved = bolt_map__find(&tr->map, pos.fragment->address);
	pos.function = moved ? binary__symbol_at(tr->binary, moved->function) : pos.fragment;
	/* A function that BOLT moved without understanding it has no entries. */
	pos.is_moved = moved && moved->nr;
	if (pos.is_moved)
		pos.entries = (struct entries){ tr->map.entries.v + moved->first, moved->nr, 0 };
	else
		pos.entries = translator__unmoved(tr, pos.fragment);
	pos.index = vec__count_below(&pos.entries, output, pos.offset + 1ULL);
	if (!pos.index--)
		return (struct position){};
	return pos;
}

/* BOLT adds and removes instructions, so a place in moved code counts as its block or branch. */
static struct location position__original(const struct position *pos)
{
	return (struct location){ pos->function,
				  pos->is_moved ? pos->entries.v[pos->index].input : pos->offset };
}

static void translator__add(struct translator *tr, struct record record)
{
	vec__push(&tr->records, record);
}

/* Count the fall-through into the block that entry @index starts, if it starts one. */
static void translator__fall_into(struct translator *tr, const struct position *pos, size_t index,
				  u64 count)
{
	const struct bolt_entry *entries = pos->entries.v;
	size_t before = index - 1;

	/* An empty block shares its place with the next, which stands for both. */
	if (!index || entries[index].is_branch ||
	    (index + 1 < pos->entries.nr && entries[index + 1].output == entries[index].output))
		return;
	while (before &&
	       (entries[before].is_branch || entries[before].output == entries[index].output))
		before--;
	if (entries[before].output != entries[index].output)
		translator__add(tr, (struct record){ { pos->function, entries[before].input },
						     { pos->function, entries[index].input },
						     count,
						     0 });
}

static void translator__add_range(struct translator *tr, const struct range *range)
{
	struct position start = translator__find(tr, range->start);
	struct position last = translator__find(tr, range->last);

	if (!start.function || start.fragment != last.fragment)
		return;
	for (size_t i = start.index + 1; i <= last.index; i++)
		translator__fall_into(tr, &start, i, range->count);
}

/* Whether a call ends just before @pos. */
static bool follows_call(const struct translator *tr, const struct position *pos)
{
	u64 at = pos->index ? pos->entries.v[pos->index - 1].output : pos->offset;
	struct code_insn insn = {};

	while (at < pos->offset && code__decode(tr->binary, pos->fragment->address + at, &insn))
		at += insn.size;
	return at == pos->offset && insn.flow == INSN_CALL;
}

static bool is_return(const struct translator *tr, const struct branch *branch)
{
	const struct elf_symbol *callee = binary__symbol_at(tr->binary, branch->to);
	struct code_insn insn;

	if (code__decode(tr->binary, branch->from, &insn))
		return insn.flow == INSN_RETURN;
	return branch->from == COUNTS_FOREIGN && callee && callee->address != branch->to;
}

/* fdata has no returns. But one to the start of a block shows that the call before it fell through. */
static void translator__add_branch(struct translator *tr, const struct branch *branch)
{
	struct position from = translator__find(tr, branch->from);
	struct position to = translator__find(tr, branch->to);

	if (!is_return(tr, branch)) {
		if (from.function || to.function)
			translator__add(tr, (struct record){ position__original(&from),
							     position__original(&to), branch->count,
							     branch->mispredicts });
	} else if (to.function && to.entries.v[to.index].output == to.offset &&
		   follows_call(tr, &to)) {
		translator__fall_into(tr, &to, to.index, branch->count);
	}
}

static void translator__add_all(struct translator *tr)
{
	const struct counts *counts = tr->counts;

	if (counts->kind != COUNTS_TRACED) {
		vec__for_each(&counts->spans, span) {
			struct position pos = translator__find(tr, span->start);

			if (pos.function)
				translator__add(tr, (struct record){ position__original(&pos),
								     .count = span->count });
		}
		return;
	}
	vec__for_each(&counts->branches, branch)
		if (!is_return(tr, branch))
			hashmap__get(&tr->targets, branch->to, 0);
	vec__for_each(&counts->branches, branch)
		translator__add_branch(tr, branch);
	vec__for_each(&counts->ranges, range)
		translator__add_range(tr, range);
}

static int compare_indexes(const void *left, const void *right)
{
	const struct elf_symbol *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(a->index, b->index);
}

/*
 * BOLT knows a local function as NAME/N and as NAME/FILE/N, numbered in the order of the original
 * addresses. Those are gone, but the symbol table has kept the order of the link. This counts
 * the locals under (name, 0) and (name, file), and notes each one's number under (symbol, 0).
 */
static void translator__number_locals(struct translator *tr)
{
	VEC(const struct elf_symbol *) locals = {};

	vec__for_each(&tr->binary->symbols, symbol)
		if (symbol->local)
			vec__push(&locals, symbol);
	vec__sort(&locals, compare_indexes);
	for (size_t i = 0; i < locals.nr; i++) {
		const struct elf_symbol *symbol = locals.v[i];
		uintptr_t name = (uintptr_t)strtab__intern(&tr->names, symbol->name);
		uintptr_t file = symbol->file ?
					 (uintptr_t)strtab__intern(&tr->names, symbol->file) :
					 0;

		hashmap__add(&tr->local_numbers, name, 0, 1);
		if (file)
			hashmap__add(&tr->local_numbers, name, file, 1);
		hashmap__add(&tr->local_numbers, (uintptr_t)symbol, 0,
			     hashmap__find(&tr->local_numbers, name, file)->val);
	}
	vec__exit(&locals);
}

void bolt__print_name(FILE *fp, const char *name)
{
	for (const char *c = name; *c; c++) {
		if (*c == ' ' || *c == '\\')
			fputc('\\', fp);
		fputc(*c == '\n' ? '?' : *c, fp);
	}
}

static void print_location(const struct translator *tr, struct location location, FILE *fp)
{
	const struct elf_symbol *symbol = location.function;

	if (!symbol) {
		fputs("0 [unknown] 0 ", fp);
		return;
	}
	fputs("1 ", fp);
	bolt__print_name(fp, symbol->name);
	if (symbol->local) {
		uintptr_t name = (uintptr_t)strtab__find(&tr->names, symbol->name);

		/* BOLT ignores the file that Clang's LTO makes up. */
		if (hashmap__find(&tr->local_numbers, name, 0)->val > 1 && symbol->file &&
		    strcmp(symbol->file, "ld-temp.o")) {
			fputc('/', fp);
			bolt__print_name(fp, symbol->file);
		}
		fprintf(fp, "/%" PRIu64,
			hashmap__find(&tr->local_numbers, (uintptr_t)symbol, 0)->val);
	}
	fprintf(fp, " %x ", location.offset);
}

static int compare_locations(struct location a, struct location b)
{
	return compare((uintptr_t)a.function, (uintptr_t)b.function) ?: compare(a.offset, b.offset);
}

static int compare_records(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	return compare_locations(a->from, b->from) ?: compare_locations(a->to, b->to);
}

static void translator__print(struct translator *tr, FILE *fp)
{
	bool traced = tr->counts->kind == COUNTS_TRACED;

	/* The former makes BOLT allow for the jumps that it removed or added. */
	fputs(traced ? "boltedcollection\n" : "no_lbr cycles:\n", fp);
	vec__sort(&tr->records, compare_records);
	vec__for_each(&tr->records, record) {
		if (record + 1 < tr->records.v + tr->records.nr &&
		    !compare_records(record, record + 1)) {
			record[1].count += record->count;
			record[1].mispredicts += record->mispredicts;
			continue;
		}
		print_location(tr, record->from, fp);
		if (traced) {
			print_location(tr, record->to, fp);
			fprintf(fp, "%" PRIu64 " ", record->mispredicts);
		}
		fprintf(fp, "%" PRIu64 "\n", record->count);
	}
}

int bolt__translate(FILE *fp, const struct binary *binary, const struct counts *counts, size_t *nr,
		    struct error *err)
{
	static const char *const name = BOLT_MAP_SECTION;
	struct translator tr = { .binary = binary, .counts = counts };
	struct cursor section;
	int ret = elf_file__read(binary->file, &name, &section, 1, err) ?:
			  bolt_map__parse(&tr.map, section, err);

	if (ret)
		return ret;
	translator__add_all(&tr);
	translator__number_locals(&tr);
	translator__print(&tr, fp);
	*nr = tr.records.nr;
	hashmap__for_each(&tr.unmoved, entry) {
		vec__exit((struct entries *)entry->ptr);
		free(entry->ptr);
	}
	hashmap__exit(&tr.unmoved);
	hashmap__exit(&tr.targets);
	hashmap__exit(&tr.local_numbers);
	strtab__exit(&tr.names);
	vec__exit(&tr.records);
	bolt_map__exit(&tr.map);
	return 0;
}
