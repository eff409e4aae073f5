/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_CODE_H
#define AUTOFDO_UTIL_LOOKAHEAD_CODE_H

#include "util/lookahead/memory.h"

/*
 * A model keeps the code that it has decoded, but code is unloaded, patched and generated.
 * Each page that it has been given is remembered by a hash, and a run counts only if the
 * pages that it went through still match. Zeroed is ready.
 */
struct code {
	u64 version; /* for struct model_run */
	bool stale; /* a page has changed: the run is void, and the next has a new version */
	VEC(u64) used; /* the pages of the run that was checked last */

	u64 program, last_version;
	struct hashmap versions; /* by program */
	struct hashmap hashes; /* by version and page */
};

void code__exit(struct code *code);

/* Before a run. Processes with the same @program are likely to have the same code. */
void code__select(struct code *code, u64 program);
/* As struct model_memory's ->code(). */
const u8 *code__page(struct code *code, struct memory *memory, u64 addr);
/* After a run: set ->stale, or cut the run where it went through code that it may not have. */
void code__check(struct code *code, struct memory *memory, struct model_run *run);

#endif
