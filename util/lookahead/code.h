/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_CODE_H
#define AUTOFDO_UTIL_LOOKAHEAD_CODE_H

#include "util/lookahead/memory.h"

struct code_identity {
	u64 program; /* the same for processes that are likely to have the same code */
	u64 image; /* one process, between two execs */
	u64 epoch; /* changes whenever code is mapped or made executable; 0 if that is not known */
};

/*
 * A model keeps the code that it has decoded, but code is unloaded, patched and generated.
 * Each page that it has been given is remembered by a hash, and a run counts only if the
 * pages that it went through still match. Zeroed is ready.
 */
struct code {
	u64 version; /* for struct model_run */
	bool stale; /* a page has changed: the run is void, and the next has a new version */
	VEC(u64) used; /* the pages of the run that was checked last */

	struct code_identity identity;
	u64 last_version;
	VEC(u64) unchecked; /* of ->used */
	struct hashmap checked; /* by image and page: unwritable pages that matched in this epoch */
	struct hashmap versions; /* by program */
	struct hashmap hashes; /* by version and page */
};

void code__exit(struct code *code);

/* Before a run. */
void code__select(struct code *code, const struct code_identity *identity);
/* As struct model_memory's ->code(). */
const u8 *code__page(struct code *code, struct memory *memory, u64 addr);
/* After a run: set ->stale, or cut the run where it went through code that it may not have. */
void code__check(struct code *code, struct memory *memory, struct model_run *run);

#endif
