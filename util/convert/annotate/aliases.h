/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_ANNOTATE_ALIASES_H
#define AUTOFDO_UTIL_CONVERT_ANNOTATE_ALIASES_H

#include "util/convert/annotate/placer.h"

/*
 * The rebuild reads the profile before functions are folded, and before hardening puts a jump table
 * or a thunk between a call and its callee. This finds the source's functions behind such code.
 */

/* No more functions than this share the calls of one folded address. */
#define MAX_CALLEES 8

/* The functions that a call may have meant. They get equal shares of it. */
struct callees {
	const struct profile_name *names[MAX_CALLEES];
	size_t nr;
};

/* Where a call of @address arrives, after any jump table of control-flow integrity. */
u64 aliases__entry(const struct binary *binary, u64 address);
/* Whether @symbol is such a jump table, or a thunk against speculation. It has no source. */
bool aliases__is_hardening(const struct binary *binary, const struct elf_symbol *symbol);

/*
 * Fill @out for @call. @name is the callee's from the debug information, or NULL to go by its
 * symbol.
 */
void callees__find(struct callees *out, struct placer *job, const struct branch *call,
		   const struct profile_name *name);
/* Add @count calls to @line. */
void callees__add(const struct callees *callees, struct placer *job, struct profile_line *line,
		  u64 count);

/*
 * Identical functions that were folded into one are separate again in the next build, where those
 * without a profile would count as cold. Which of them ran is unknown, so each gets a copy.
 * For a profile by probe, @checksums maps each interned name to its checksum. Otherwise it is NULL.
 */
void aliases__undo_folding(struct placer *job, const struct hashmap *checksums);

#endif
