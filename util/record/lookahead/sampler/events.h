/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_EVENTS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_EVENTS_H

/* The perf events that look-ahead opens, and the two that its file describes in their place. */

#include "util/record/lookahead/sampler/backlog.h"
#include "util/record/plan/record-events.h"
#include "util/record/session/evlist.h"
#include "util/record/session/source.h"

/* A zero-initialized one has no events open. */
struct lookahead_events {
	struct evlist *ticks; /* the timer, which samples registers */
	struct evlist *first_ticks; /* a fast one for a workload's first moments, or NULL */
	struct source *tracking; /* the kernel's records of tasks and mappings */
	unsigned int ticks_per_period;
	bool loses_ticks; /* the rings are too small for a whole round of the recorder's */

	struct plan tick_plan, first_plan;
};

/*
 * Open the timers on @cpus, to wake a reader after each @period ns, and the tracking event, with
 * @pages as -m gives it. The rings shrink to fit the limit on locked memory; -ENOBUFS if they cannot.
 */
int lookahead_events__open(struct lookahead_events *events, const struct machine *machine,
			   u64 period, const struct cpuset *cpus, unsigned int pages,
			   const struct target *target, struct error *err);
void lookahead_events__close(struct lookahead_events *events);

/* Add the file's events to @plan, as enum BACKLOG_* orders them. @events may be closed. */
void lookahead_events__describe(const struct lookahead_events *events, struct plan *plan,
				const struct machine *machine, u64 period);
/* Consume the ticks so far, and queue their addresses. */
void lookahead_events__drain(struct lookahead_events *events, const struct budget *budget,
			     struct backlog *backlog);

#endif
