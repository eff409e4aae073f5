/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_EVLIST_PRIVATE_H
#define AUTOFDO_UTIL_RECORD_SESSION_EVLIST_PRIVATE_H

#include "util/base/hashmap.h"
#include "util/record/session/evlist.h"
#include "util/record/session/libperf.h"

/* Shared by evlist.c, which opens and reads the events, and evlist-mmap.c, which maps their buffers. */

/*
 * This is one of the plan's groups on one thread, or on all tasks. Each has its own libperf evlist,
 * since that can hold only one group and one CPU map, and fails as a whole if one of its threads
 * has exited.
 */
struct group {
	struct perf_evlist *events;
	size_t leader; /* This is the index in the plan of the group's first event. */
	bool starts_on_exec;
};

struct evlist {
	struct plan *plan;
	VEC(struct group) groups;
	struct hashmap event_of_id;
	/* A thread opened late may also have inherited the events, and so sample twice. */
	bool may_double;
	bool was_full; /* a ring has lacked room for a record of the largest size */
	struct perf_evlist *ring_owners;
	VEC(struct ring) rings;
	struct delayed_start *delayed;
	struct evlist *next_delayed;
};

static inline int evsel__nr_cpus(struct perf_evsel *evsel)
{
	return perf_cpu_map__nr(perf_evsel__cpus(evsel));
}

void evlist__munmap(struct evlist *evlist);

#endif
