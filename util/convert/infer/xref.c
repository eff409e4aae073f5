// SPDX-License-Identifier: GPL-2.0
#include "util/base/cursor.h"
#include "util/convert/count/code.h"
#include "util/convert/infer/xref.h"

/* Decoding this much takes a few tenths of a second. */
#define MAX_CODE_SIZE (8 << 20)

static bool is_function(const struct binary *binary, u64 addr)
{
	const struct elf_symbol *symbol = addr ? binary__symbol_at(binary, addr) : NULL;

	return symbol && symbol->address == addr;
}

static void xref__escape(struct xref *xref, const struct binary *binary, u64 addr)
{
	if (is_function(binary, addr))
		hashmap__get(&xref->escaped, addr, 0);
}

static void xref__read_function(struct xref *xref, const struct binary *binary,
				const struct elf_symbol *function)
{
	struct code_insn insn;

	for (u64 at = 0; at < function->size && code__decode(binary, function->address + at, &insn);
	     at += insn.size) {
		bool leaves = insn.flow == INSN_CALL ||
			      insn.target - function->address >= function->size;

		if (leaves && is_function(binary, insn.target))
			vec__push(&xref->calls, { insn.target, function });
		xref__escape(xref, binary, insn.data);
	}
}

static int by_target(const void *left, const void *right)
{
	const struct xref_call *a = left, *b = right;

	return compare(a->target, b->target) ?: compare(a->caller, b->caller);
}

void xref__build(struct xref *xref, const struct binary *binary)
{
	u64 start, end, word, done = 0;

	binary__code_extent(binary, &start, &end);
	/* A module's calls are not yet relocated. */
	if (end - start > MAX_CODE_SIZE || binary->type == ET_REL ||
	    !arch__by_elf_machine(binary->machine)->code->names_addresses)
		return;
	vec__for_each(&binary->symbols, function) {
		if (function->address < done)
			continue;
		xref__read_function(xref, binary, function);
		done = function->address + function->size;
	}
	/* Pointers, relocations and exported symbols all hold the address as an aligned word. */
	vec__for_each(&binary->data, section) {
		struct cursor cur = cursor__over(binary->path, section->data,
						 section->data ? section->size : 0);

		while (!cursor__u64(&cur, &word, NULL))
			if (word >= start && word < end)
				xref__escape(xref, binary, word);
	}
	vec__sort(&xref->calls, by_target);
}

size_t xref__calls(const struct xref *xref, u64 addr, const struct xref_call **first)
{
	size_t from = vec__count_below(&xref->calls, target, addr);

	if (from == xref->calls.nr || hashmap__find(&xref->escaped, addr, 0))
		return 0;
	*first = &xref->calls.v[from];
	return vec__count_below(&xref->calls, target, addr + 1) - from;
}

void xref__exit(struct xref *xref)
{
	vec__exit(&xref->calls);
	hashmap__exit(&xref->escaped);
}
