/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_CODE_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_CODE_H

/*
 * A model keeps the code that it has decoded, but code is unloaded, patched and generated. So
 * each page that it has been given is kept, and a run counts only if the pages that it went
 * through still match.
 *
 * Each mapping of a file's code is a module, whose pages and translations all processes share. That
 * is only a guess that they have the same code there: the pages are checked all the same.
 */

#include "util/record/lookahead/engine/memory.h"

/* Zero-initialize it. */
struct code {
	u64 version; /* for struct model_run */
	bool stale; /* a page has changed: the run is void, and the next has a new version */

	struct program_code *current;
	u64 program, epoch;
	u64 last_key; /* Versions and modules take their keys from this one counter. */
	u64 nr_modules;
	u64 runs, now;
	unsigned int fresh_checks; /* how many pages this run has checked for patches */
	struct hashmap programs; /* struct program_code, by program */
	struct hashmap modules; /* the key and the number, by the part of the file that is mapped */
	struct hashmap pages; /* struct code_page, by the key of its module and the offset in that */
};

void code__exit(struct code *code);

/*
 * Before a run. @program is the same for processes that are likely to have the same code.
 * @epoch changes whenever a file may have been mapped anew.
 */
void code__select(struct code *code, u64 program, u64 epoch);
/* These are struct model_memory's ->module() and ->code(). */
struct model_module code__module(struct code *code, struct memory *memory, u64 addr);
const u8 *code__page(struct code *code, struct memory *memory, u64 addr);
/* After a run: set ->stale, or cut the run where it went through code that it may not have. */
void code__check(struct code *code, struct memory *memory, struct model_run *run);

#endif
