/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_PATHS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_PATHS_H

/*
 * The steps that the program is known to take: each is a stretch of straight code with the
 * branch that ended it. Where other threads may have misled a run (see memory.h), it is believed
 * only as long as it keeps to such steps. A step becomes known when it is certain in one run, or
 * stable in a good part of those that take it.
 */

#include "util/base/hashmap.h"
#include "util/record/lookahead/sandbox/channel.h"

/* A zero-initialized table has no steps. */
struct paths {
	struct hashmap steps; /* by hash: struct step */
	u64 runs;
	struct {
		u64 hash, run;
		bool rare;
	} latest[1024]; /* a cache of the steps of the present run, which repeat in loops */
};

void paths__exit(struct paths *paths);

/*
 * Learn from @run, and cut @run->nr at the first step that is not known. If not even the first
 * branch is certain, that is removed. Returns the share of its branches that few earlier runs took.
 */
double paths__confirm(struct paths *paths, struct queued_run *run, struct model_branch *branches,
		      u16 *cycles);

#endif
