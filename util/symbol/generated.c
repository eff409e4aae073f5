// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the first line of a function that GCC made: a lambda, a part of a coroutine, an OpenMP
 * region or an initializer. GCC counts offsets from that line, but leaves it out of the function's
 * DIE. The line table has it, in the row that marks the function's entry.
 */
#include <dwarf.h>
#include "util/symbol/unit.h"

#define MAX_NESTING 200
/* A closure type has the line of the "]" that ends the captures, and its function that of "[". */
#define MAX_CAPTURE_LINES 100

/* DIEs have no link to their parent, but a DIE lies between its parent and that one's sibling. */
static bool find_parent(Dwarf_Die *die, Dwarf_Die *parent)
{
	Dwarf_Die child, next;

	if (!dwarf_diecu(die, parent, NULL, NULL))
		return false;
	for (int depth = 0; depth < MAX_NESTING && !dwarf_child(parent, &child); depth++) {
		while (!dwarf_siblingof(&child, &next) && next.addr <= die->addr)
			child = next;
		if (child.addr == die->addr)
			return true;
		*parent = child;
	}
	return false;
}

bool generated__closure(Dwarf_Die *declaration, Dwarf_Die *closure)
{
	return find_parent(declaration, closure) &&
	       (dwarf_tag(closure) == DW_TAG_structure_type ||
		dwarf_tag(closure) == DW_TAG_class_type) &&
	       dwarf_hasattr(closure, DW_AT_decl_line);
}

/* Where the compiled or inlined @copy is entered. */
static bool find_entry(struct debuginfo *info, struct unit *unit, Dwarf_Die *copy, u64 *address)
{
	struct extents code = {};
	Dwarf_Attribute attr;
	Dwarf_Addr entry;
	bool found;

	if (!dwarf_formaddr(dwarf_attr(copy, DW_AT_entry_pc, &attr), &entry)) {
		*address = entry;
		return true;
	}
	extents__add(&code, info, unit, copy, NULL);
	found = code.nr;
	if (found)
		*address = code.v[0].start;
	vec__exit(&code);
	return found;
}

/* The rows at one address are its views, numbered from 0. */
static const struct line_row *find_view(const struct line_table *table, u64 address, u64 view)
{
	const struct line_sequence *sequence = vec__last_upto(&table->sequences, start, address);
	struct {
		const struct line_row *v;
		size_t nr;
	} rows;
	size_t first;

	if (!sequence || address >= sequence->end)
		return NULL;
	rows.v = table->rows.v + sequence->first;
	rows.nr = sequence->nr;
	first = vec__count_below(&rows, address, address);
	if (view >= rows.nr - first || rows.v[first + view].address != address)
		return NULL;
	return &rows.v[first + view];
}

int generated__find_start(struct debuginfo *info, struct unit *unit, Dwarf_Die *copy,
			  struct source_decl *decl, struct error *err)
{
	const struct line_row *row = NULL;
	struct line_table *table;
	const char *path;
	u64 address;
	int ret = debuginfo__line_table(info, &unit->top, &table, err);

	ret = ret ?: line_table__run(table, err);
	if (!ret && find_entry(info, unit, copy, &address))
		row = find_view(table, address, die__number(copy, DW_AT_GNU_entry_view));
	if (!row)
		return ret;
	debuginfo__path(info, table, row->file, unit->folder, &path);
	/* Without markers, as with -g1, the row may be any. A lambda then keeps its closure's. */
	if (decl->line && (path != decl->path || decl->line - row->line > MAX_CAPTURE_LINES))
		return 0;
	decl->path = path;
	decl->line = row->line;
	decl->column = row->column;
	return 0;
}
