/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_DEBUGINFO_H
#define AUTOFDO_UTIL_SYMBOL_DEBUGINFO_H

#include "util/symbol/binary.h"

/*
 * This reads what a binary's DWARF says of its code. Only the units and functions that are asked
 * for are read. All that is returned lasts as long as the binary. Use it from one thread at a time.
 */

/* Code that is inlined deeper than this is attributed to its caller at this depth. */
#define SOURCE_MAX_DEPTH 900

/* A function in the source. */
struct source_decl {
	const char *name; /* This is the interned assembler name, without the suffixes of clones. */
	const char *path; /* may be NULL; interned */
	u32 line; /* 0 if unknown */
	/* Only generated functions have a column, since several lambdas may share a line. */
	u16 column;
	bool external;
	bool generated; /* The compiler generated it: it has DW_AT_artificial. */
	bool nested; /* Its source lies within another function's, as a lambda's does. */
};

/* A compiled function, or a call that was inlined into it. */
struct source_scope {
	const struct source_decl *decl;
	u32 parent; /* an earlier scope; the function itself is scope 0 */
	u32 call_line, call_discriminator;
	u64 entry; /* where GCC says that an inlined call starts, even with no code; or 0 */
};

/*
 * The place in the source of @size bytes of code. With a size of 0, it marks a statement
 * that starts here but has no code of its own; its scope is then only that of the next row.
 */
struct source_row {
	u64 address;
	u32 size, scope;
	const char *path; /* may be NULL; interned */
	u32 line, discriminator; /* line 0: the compiler gave none */
	u16 column;
	bool statement; /* a statement starts at @address, if the compiler marks those */
};

struct source_function {
	const struct source_decl *decl;
	const char *producer; /* may be "" */
	u64 entry;
	/* Filled by debuginfo__read(). */
	VEC(struct source_scope) scopes;
	VEC(struct source_row) rows; /* by address, those of cold parts too */
};

/* The binary's DWARF, opened on first use. Loads @binary. */
int binary__debuginfo(struct binary *binary, struct debuginfo **out, struct error *err);
void debuginfo__delete(struct debuginfo *info);

/*
 * Set *@out to the function that has code at @address, or to NULL; and *@end, which
 * is above @address, to an address up to which the answer stays the same.
 */
int debuginfo__function_at(struct debuginfo *info, u64 address, struct source_function **out,
			   u64 *end, struct error *err);
/*
 * After that call, return the DW_AT_producer of the unit with code at @address, even if no function
 * has that code, or "".
 */
const char *debuginfo__producer_at(const struct debuginfo *info, u64 address);
/* Return the folder in which the compiler of that unit ran, or NULL. */
const char *debuginfo__folder_at(const struct debuginfo *info, u64 address);
/* Return the name by which that compiler was given the source file, or NULL. */
const char *debuginfo__unit_name_at(const struct debuginfo *info, u64 address);
/* Read the scopes and rows of @function, unless it has them. */
int debuginfo__read(struct debuginfo *info, struct source_function *function, struct error *err);
/* Give back the memory of the scopes and rows. */
void source_function__forget(struct source_function *function);
/* Return the row with code at @address, or NULL. */
const struct source_row *source_function__row_at(const struct source_function *function,
						 u64 address);

/*
 * Return the only function read so far that is called @name, in a file named @file if that is
 * given, or NULL.
 */
const struct source_decl *debuginfo__find_decl(const struct debuginfo *info, const char *name,
					       const char *file);

#endif
