/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_EVENT_CHOICE_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_EVENT_CHOICE_H

#include "util/perfdata/datafile.h"

/* This decides from their attributes which of a recording's events a profile is made from. */

/* What an event's samples give, from least to most. */
enum event_content {
	EVENT_ADDRESSES,
	EVENT_SOME_BRANCHES, /* a filtered stack, or open calls: nothing ran straight between them */
	EVENT_SINGLE_BRANCHES, /* one in a sample, taken or not: Arm SPE */
	EVENT_BRANCHES,
	EVENT_LOOKAHEAD,
};

/* By the attribute alone; and with the whole recording read, when stacks may have been empty. */
enum event_content event__promises(const struct perf_event_attr *attr);
enum event_content event__gives(const struct recorded_event *event);

/* Whether @event counts time, instructions or branches, and not misses or faults. */
bool event__follows_execution(const struct datafile *rec, const struct recorded_event *event);

/* Whether @event has the addresses of the ticks from which the event before it ran ahead. */
bool event__is_lookahead_timer(const struct datafile *rec, const struct recorded_event *event);

/*
 * Set @chosen[i] for the events to make a profile of: those that @name matches or, given
 * NULL, the best one with its counterparts on other core types, or with its timer.
 */
void event__choose(const struct datafile *rec, const char *name, bool *chosen);

/*
 * If the kernel may have given @event's samples to the task that ran next, the name of the
 * mechanism at fault; else NULL.
 */
const char *event__misattributes(const struct datafile *rec, const struct recorded_event *event);

#endif
