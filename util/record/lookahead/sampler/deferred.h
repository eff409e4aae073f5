/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_DEFERRED_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_DEFERRED_H

/*
 * The time of ticks whose runs ended at once, for want of the vector registers. Dropping it would
 * count too low every loop that contains such code. A run that starts earlier does know those
 * registers, so the time goes to later runs that pass through the tick's address.
 */

#include "util/base/vec.h"
#include "util/record/lookahead/sandbox/channel.h"

/* A zero-initialized one is empty. */
struct deferred {
	/* Sorted by address. */
	VEC(struct deferred_tick {
		u64 ip;
		u64 program;
		u64 period; /* the time that no run stands for yet, in ns */
		u64 last_run; /* the number of the latest run that passed here */
	})
	ticks;
	u64 runs;
};

void deferred__exit(struct deferred *deferred);
/* Keep the period of @run, which will not be recorded. */
void deferred__add(struct deferred *deferred, const struct queued_run *run);
/* Add to the period of @run the time of the ticks that it passes through. */
void deferred__claim(struct deferred *deferred, struct queued_run *run,
		     const struct model_branch *branches, const u16 *cycles);

#endif
