/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_EVENTS_TRACEPOINT_H
#define AUTOFDO_UTIL_RECORD_EVENTS_TRACEPOINT_H

#include <stdio.h>
#include "util/record/pmu/event.h"

/* This looks tracepoints up in tracefs. */

/*
 * Append an event for each tracepoint that @system and @name match, as shell patterns.
 * The error for none, or for a tracefs that cannot be read, gives the way out.
 */
int tracepoint__find(event_list *list, const char *system, const char *name, struct error *err);

/*
 * Write perf.data's HEADER_TRACING_DATA, which readers need to decode the tracepoints
 * whose attr.config are the @nr @ids. The caller checks @fp for write errors.
 */
int tracepoint__write_formats(FILE *fp, const u64 *ids, size_t nr, struct error *err);

#endif
