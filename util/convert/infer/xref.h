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

/* The direct callers of a binary's functions. A zero-initialized table knows of none. */
struct xref {
	VEC(struct xref_call) calls; /* direct calls and jumps, by target */
	struct hashmap escaped; /* functions whose address is taken or exported */
};

/* Read all the code of the loaded @binary, unless that would take long. */
void xref__build(struct xref *xref, const struct binary *binary);
/*
 * Point *@first at the direct calls of the function at @addr, and return their number. Returns 0
 * if the function may also be called indirectly.
 */
size_t xref__calls(const struct xref *xref, u64 addr, const struct xref_call **first);
void xref__exit(struct xref *xref);

#endif
