/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_EVLIST_H
#define AUTOFDO_UTIL_RECORD_SESSION_EVLIST_H

#include "util/record/plan/plan.h"
#include "util/record/plan/target.h"
#include "util/record/session/aux-area.h"

/* This opens a plan's events in libperf's evlists, and reads their counts and ring buffers. */

/* A plan's events, open on a target, and their ring buffers. */
struct evlist;
struct ring;

/*
 * Open every event of @plan, inherited by children, and fill in their ids. Groups
 * start disabled: a workload's start at its exec or after the delay, others at evlist__enable().
 * Threads that come or go meanwhile are no failure, and a CPU that has gone offline
 * adds a warning to @plan. On failure @err names the event and the thread. Borrows @plan.
 */
int evlist__open(struct evlist **out, struct plan *plan, const struct target *target,
		 struct error *err);
void evlist__delete(struct evlist *evlist);

void evlist__enable(struct evlist *evlist);
/* Do at the end of the delay what a workload's exec does without one. */
void delayed_start__enable(struct delayed_start *delayed);
/* After evlist__disable(): enable all, those that a workload's exec first started too. */
void evlist__resume(struct evlist *evlist);
void evlist__disable(struct evlist *evlist);
/* The count of the plan's event @index, summed over threads and CPUs. */
struct event_count {
	u64 value;
	u64 enabled, running, lost; /* those that its read_format asks for; times in nanoseconds */
};
struct event_count evlist__count(const struct evlist *evlist, size_t index);
/* How many records found no room in a ring, by the events that have PERF_FORMAT_LOST. */
u64 evlist__lost(const struct evlist *evlist);

/*
 * Give each CPU one ring of @pages pages (a power of two) for all events. With @pages 0,
 * the largest that the limit on locked memory allows, up to 512 KB, or to 4 MB for branch stacks,
 * copies of the stack and events for all tasks. Fails with -ENOBUFS if that limit is too low.
 * An Arm SPE event adds an AUX area of twice that size.
 * A ring wakes its reader when it is a quarter full, or as an event's wakeup_events asks.
 */
int evlist__mmap(struct evlist *evlist, unsigned int pages, struct error *err);
/* How much the kernel has written to the rings so far. Any thread may ask. */
u64 evlist__written(const struct evlist *evlist);
size_t evlist__nr_rings(const struct evlist *evlist);
struct ring *evlist__ring(struct evlist *evlist, size_t i);

/* Different rings may be read in different threads. */
int ring__cpu(const struct ring *ring);
/* For poll(): it never hangs up, whichever tasks exit. */
int ring__fd(const struct ring *ring);
/* Its control page, which the records follow. */
struct perf_event_mmap_page *ring__page(const struct ring *ring);
/* Where Arm SPE writes on its CPU. It is unmapped if no such event runs there. */
struct aux_area *ring__aux(struct ring *ring);
/* The next record, valid until the next call, or NULL. */
const struct perf_event_header *ring__next(struct ring *ring);
/* The index in the plan of the event with this sample id, or -1. */
int evlist__event_of(const struct evlist *evlist, u64 id);

#endif
