// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/record/lookahead/sampler/deferred.h"

/* Past this many addresses all are forgotten, so that the table stays small and current. */
#define MAX_TICKS 2048
/* The estimates of cycles may be wrong by this factor. */
#define SLACK 3

void deferred__exit(struct deferred *deferred)
{
	vec__exit(&deferred->ticks);
}

void deferred__add(struct deferred *deferred, const struct queued_run *run)
{
	struct deferred_tick *tick;
	size_t at;

	if (deferred->ticks.nr >= MAX_TICKS)
		deferred->ticks.nr = 0;
	at = vec__count_below(&deferred->ticks, ip, run->start);
	if (at == deferred->ticks.nr || deferred->ticks.v[at].ip != run->start) {
		vec__push(&deferred->ticks, {});
		tick = &deferred->ticks.v[at];
		memmove(tick + 1, tick, (deferred->ticks.nr - 1 - at) * sizeof(*tick));
		*tick = (struct deferred_tick){ .ip = run->start };
	}
	tick = &deferred->ticks.v[at];
	tick->period = (tick->program == run->program ? tick->period : 0) + run->tick.period;
	tick->program = run->program;
}

/* Note the ticks from @start to @end as passed, and add new ones to *@period. False if it has none. */
static bool deferred__pass(struct deferred *deferred, u64 program, u64 start, u64 end, u64 *period)
{
	bool found = false;

	for (size_t at = vec__count_below(&deferred->ticks, ip, start);
	     at < deferred->ticks.nr && deferred->ticks.v[at].ip <= end; at++) {
		struct deferred_tick *tick = &deferred->ticks.v[at];

		if (tick->program != program)
			continue;
		if (tick->last_run != deferred->runs)
			*period += tick->period;
		tick->last_run = deferred->runs;
		found = true;
	}
	return found;
}

void deferred__claim(struct deferred *deferred, struct queued_run *run,
		     const struct model_branch *branches, const u16 *cycles)
{
	u64 period = 0, cycles_there = 0, cycles_elsewhere = 1;
	double share;

	deferred->runs++;
	for (size_t i = 1; deferred->ticks.nr && i < run->nr; i++) {
		if (deferred__pass(deferred, run->program, branches[i - 1].to, branches[i].from,
				   &period))
			cycles_there += cycles[i];
		else
			cycles_elsewhere += cycles[i];
	}
	if (!period)
		return;
	/*
	 * A run that spends little of its time at those addresses says little about them. Its own
	 * period stands for the time elsewhere, and it gets no more than is in proportion to that.
	 */
	share = min(1.0,
		    (double)SLACK * run->tick.period * cycles_there / cycles_elsewhere / period);
	run->tick.period += share * period;
	vec__for_each(&deferred->ticks, tick)
		if (tick->last_run == deferred->runs)
			tick->period *= 1 - share;
}
