/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_EVENT_CHOICE_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_EVENT_CHOICE_H

#include "util/perfdata/datafile.h"

/* This decides from their attributes which of a recording's events a profile is made from. */

/* What an event's samples give, from least to most. */
enum event_content {
	EVENT_ADDRESSES,
	EVENT_SOME_BRANCHES, /* A filtered stack or a call stack, which gives no ranges. */
	EVENT_SINGLE_BRANCHES, /* One branch in each sample, taken or not, as from Arm SPE. */
	EVENT_BRANCHES,
	EVENT_LOOKAHEAD,
};

/* Return what an event with @attr should give. */
enum event_content event__promises(const struct perf_event_attr *attr);
/* Return what @event really gave, which is less if all its stacks were empty. */
enum event_content event__gives(const struct recorded_event *event);

/* Whether @event counts time, instructions or branches, and not misses or faults. */
bool event__follows_execution(const struct datafile *rec, const struct recorded_event *event);

/* Whether @event has the addresses of the ticks from which the event before it ran ahead. */
bool event__is_lookahead_timer(const struct datafile *rec, const struct recorded_event *event);

/* Whether @event has the rates that breakpoints measured for the look-ahead event two before it. */
bool event__is_lookahead_rates(const struct datafile *rec, const struct recorded_event *event);

/*
 * Set @chosen[i] for the events to make a profile of: those that @name matches or, given
 * NULL, the best one with its counterparts on other core types, or with its timer.
 */
void event__choose(const struct datafile *rec, const char *name, bool *chosen);

/*
 * If the kernel may have given @event's samples to the task that ran next, return the name of the
 * mechanism at fault. Otherwise return NULL.
 */
const char *event__misattributes(const struct datafile *rec, const struct recorded_event *event);

#endif
