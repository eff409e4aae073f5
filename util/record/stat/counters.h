/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_STAT_COUNTERS_H
#define AUTOFDO_UTIL_RECORD_STAT_COUNTERS_H

#include "arch/pmu.h"
#include "util/record/session/evlist.h"

/* What `stat` counts, and what the counts come to. */

struct counter {
	const struct event *event; /* not supported, if that is refused */
	bool counted; /* it was on a counter at some time */
	double value; /* in the event's unit, scaled up for multiplexing */
	u64 running; /* nanoseconds on a counter */
	double share; /* that, as a part of the time for which the target ran on its CPUs */
};

struct pmu_topdown {
	const struct pmu *pmu;
	const struct topdown_recipe *recipe;
	bool known;
	struct topdown shares;
	double time; /* nanoseconds that the target ran on these CPUs */
};

struct counters {
	/* Set by the caller; the rest is zeroed. */
	VEC(const char *) typed; /* each -e; with none, perf's defaults and top-down */
	bool force, strict;

	const struct machine *machine;
	struct plan plan;
	event_list events; /* the counters', and then clocks that time parts of the machine */
	VEC(struct counter) list;
	VEC(struct pmu_topdown) topdowns; /* for each core PMU that offers it */
};

/* Fill in ->plan. Borrows @machine. Call counters__exit() in any case. */
int counters__plan(struct counters *counters, const struct machine *machine,
		   const struct target *target, struct error *err);
/* Fill in the values from ->plan's events, open in @evlist. */
void counters__read(struct counters *counters, const struct evlist *evlist);
/* Top-down over all core types, by the time spent on each. False if none is known. */
bool counters__topdown(const struct counters *counters, struct topdown *shares);
void counters__exit(struct counters *counters);

#endif
