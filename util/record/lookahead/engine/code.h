/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_CODE_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_CODE_H

/*
 * A model keeps the code that it has decoded, but code is unloaded, patched and generated. So
 * each page that it has been given is kept, and a run counts only if the pages that it went
 * through still match.
 */

#include "util/record/lookahead/engine/memory.h"

/* Zero-initialize it. */
struct code {
	u64 version; /* for struct model_run */
	bool stale; /* a page has changed: the run is void, and the next has a new version */

	u64 program, epoch;
	u64 last_version;
	u64 runs, now;
	unsigned int fresh_checks; /* how many pages this run has checked for patches */
	struct hashmap versions; /* by program */
	struct hashmap pages; /* struct code_page, by version and address */
};

void code__exit(struct code *code);

/*
 * Before a run. @program is the same for processes that are likely to have the same code.
 * @epoch changes whenever a file may have been mapped anew.
 */
void code__select(struct code *code, u64 program, u64 epoch);
/* As struct model_memory's ->code(). */
const u8 *code__page(struct code *code, struct memory *memory, u64 addr);
/* After a run: set ->stale, or cut the run where it went through code that it may not have. */
void code__check(struct code *code, struct memory *memory, struct model_run *run);

#endif
