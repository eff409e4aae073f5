/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_LINES_H
#define AUTOFDO_UTIL_SYMBOL_LINES_H

#include "util/symbol/dwarf-file.h"

/*
 * This reads one unit's line table, in DWARF 2 to 5. libdw is not used, since it sorts the rows of
 * all sequences together, which mixes those of discarded and folded functions into live ones.
 */

struct line_row {
	u64 address;
	u32 line, discriminator, file;
	u16 column;
	bool statement;
};

/* Rows first to first + nr - 1 cover [start, end). */
struct line_sequence {
	u64 start, end;
	size_t first, nr;
};

struct line_table {
	VEC(const char *) folders;
	VEC(struct line_file {
		const char *name;
		u64 folder;
	}) files; /* by the numbers that DWARF uses */
	VEC(struct line_row) rows;
	VEC(struct line_sequence) sequences; /* by address, then as stored */
	/* The rows mark where statements start. With -g1 or -O0, GCC just marks every new line. */
	bool marks;

	/* private */
	struct cursor program;
	const u8 *operands;
	u8 step, opcodes, line_range;
	s8 line_base;
	bool statement;
};

/* Read the header at @offset into the zeroed @table: its folders and files. */
int line_table__init(struct line_table *table, const struct dwarf_file *dwarf, u64 offset,
		     struct error *err);
/* Read the rows, once. */
int line_table__run(struct line_table *table, struct error *err);
void line_table__exit(struct line_table *table);

/* Return the path of @file, for a unit compiled in @base (may be NULL); the caller frees it. */
char *line_table__path(const struct line_table *table, u64 file, const char *base);

#endif
