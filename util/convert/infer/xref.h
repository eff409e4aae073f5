/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_INFER_XREF_H
#define AUTOFDO_UTIL_CONVERT_INFER_XREF_H

#include "util/base/hashmap.h"
#include "util/symbol/binary.h"

/* This finds the direct callers of each function, so that their counts can check its own. */

struct xref_call {
	u64 target;
	const struct elf_symbol *caller;
};

/* Who can call each of a binary's functions. If zeroed, no caller is known. */
struct xref {
	VEC(struct xref_call) calls; /* direct calls and jumps, by target */
	struct hashmap escaped; /* functions whose address is taken or exported */
};

/* Read all the code of the loaded @binary, unless that would take long. 0 or -ENOMEM. */
int xref__build(struct xref *xref, const struct binary *binary);
/* How many calls there are of the function at @addr, from *@first on; 0 if it may have others. */
size_t xref__calls(const struct xref *xref, u64 addr, const struct xref_call **first);
void xref__exit(struct xref *xref);

#endif
