/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_UNIT_H
#define AUTOFDO_UTIL_SYMBOL_UNIT_H

#include "util/base/strtab.h"
#include "util/symbol/debuginfo.h"
#include "util/symbol/lines.h"
#include "util/symbol/split.h"

/* This is private to the files that implement debuginfo.h. */

/* The code in [start, end) belongs to ->owner, a unit or a function. */
struct extent {
	u64 start, end;
	void *owner;
	size_t order; /* This numbers the extents as they were found, to break ties. */
};

struct extents {
	struct extent *v;
	size_t nr, cap;
};

struct unit {
	/* This is the unit's DIE in the binary, which is a skeleton if the unit is split. */
	Dwarf_Die top;
	struct split_unit *split;
	const char *producer, *folder, *name;
	enum {
		UNIT_UNREAD,
		UNIT_OUTLINED,
		UNIT_SEARCHED
	} state;
	struct extents code; /* These are the ranges of its functions. */
	VEC(struct function *) functions;
	struct hashmap symbols; /* an abstract function's DIE -> the symbol of a compiled copy */
};

struct function {
	struct source_function source;
	struct unit *unit;
	Dwarf_Die die;
};

struct debuginfo {
	const struct binary *binary;
	/* ->shared is the file into which dwz has moved common parts. */
	struct dwarf_file main, shared;
	struct elf_file *shared_file;
	struct split_package package;
	VEC(struct unit *) units;
	struct extents code; /* These are the ranges of the units. */
	struct hashmap tables; /* a unit's DIE -> struct line_table */
	struct hashmap paths; /* (struct line_table, file) -> path */
	struct hashmap decls; /* DIE -> struct source_decl */
	struct hashmap decls_by_name; /* (name, rank) -> the same */
	struct strtab strings;
};

/* Append the ranges of @die, which is in @unit, except those that the linker discarded. */
void extents__add(struct extents *extents, const struct debuginfo *info, struct unit *unit,
		  Dwarf_Die *die, void *owner);
void extents__sort(struct extents *extents);

/* The line table, with its header read, of the unit whose DIE in the binary is @top. */
int debuginfo__line_table(struct debuginfo *info, Dwarf_Die *top, struct line_table **out,
			  struct error *err);
/* Set *@out to the interned path of @file in @table, or to NULL, for a unit compiled in @base. */
void debuginfo__path(struct debuginfo *info, const struct line_table *table, u64 file,
		     const char *base, const char **out);
/* The function in the source that @die, in @unit, is a compiled or inlined copy of. */
int debuginfo__decl(struct debuginfo *info, struct unit *unit, Dwarf_Die *die,
		    const struct source_decl **out, struct error *err);
/* Note that @function is compiled as @symbol, for the name that its DIE may lack. */
void unit__note_symbol(struct unit *unit, struct function *function,
		       const struct elf_symbol *symbol);

/* Find the class, with a line, that holds a generated function's @declaration. */
bool generated__closure(Dwarf_Die *declaration, Dwarf_Die *closure);
/* Set the start of @decl, which GCC generated, from its compiled or inlined @copy. */
int generated__find_start(struct debuginfo *info, struct unit *unit, Dwarf_Die *copy,
			  struct source_decl *decl, struct error *err);

#endif
