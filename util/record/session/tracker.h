/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_TRACKER_H
#define AUTOFDO_UTIL_RECORD_SESSION_TRACKER_H

#include <stdbool.h>
#include <linux/perf_event.h>
#include "util/base/hashmap.h"
#include "util/perfdata/order.h"

/*
 * Keeps the records that describe a recording's live tasks, their mappings and names, so that
 * each part of the recording can start with them. Reading /proc again would not do: a process
 * may be gone while its last samples are still on their way. Memory follows the tasks that are
 * alive, not all that ever were.
 */
struct tracker {
	struct order order; /* forks and mappings take effect in time order */
	struct hashmap by_id; /* tid -> struct tracked_task */
	u64 next_sweep;
};

void tracker__init(struct tracker *tracker);
void tracker__exit(struct tracker *tracker);

/* Return whether @record is of a kind for tracker__add(). */
bool tracker__wants(const struct perf_event_header *record);
/* @record ends in the trailer of sample_id_all, which holds @time. */
int tracker__add(struct tracker *tracker, const struct perf_event_header *record, u64 time,
		 struct error *err);
/* Call at each end of a round. */
int tracker__end_round(struct tracker *tracker, struct error *err);

/* Pass to @write the records that a reader needs to place any sample that is yet to come. */
void tracker__replay(const struct tracker *tracker, void (*write)(void *ctx, const void *record),
		     void *ctx);

#endif
