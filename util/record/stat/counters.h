/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_STAT_COUNTERS_H
#define AUTOFDO_UTIL_RECORD_STAT_COUNTERS_H

#include "arch/pmu.h"
#include "util/record/session/evlist.h"

/* This chooses the events that `stat` counts, and reads their values. */

struct counter {
	const struct event *event; /* If this was refused, the counter shows as "not supported". */
	bool counted; /* It was on a counter at some time. */
	double value; /* in the event's unit, scaled up for multiplexing */
	u64 running; /* nanoseconds on a counter */
	/* This is ->running as a part of the time that the target ran on the event's CPUs. */
	double share;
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
	/* The counters' events come first, and then a clock for each kind of core. */
	event_list events;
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
