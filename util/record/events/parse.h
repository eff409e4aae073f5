/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_EVENTS_PARSE_H
#define AUTOFDO_UTIL_RECORD_EVENTS_PARSE_H

#include "util/record/pmu/event.h"

/* This parses perf's syntax for lists of events. */

/*
 * Append the events of @text, in perf's syntax. On a hybrid machine, an event or group
 * that names no PMU is repeated for each core PMU. The error for bad text points at the
 * place in it, and leaves @list as it was.
 */
int event_list__parse(event_list *list, const struct machine *machine, const char *text,
		      struct error *err);

/* The same for text that is formatted from @fmt. */
int event_list__add(event_list *list, const struct machine *machine, struct error *err,
		    const char *fmt, ...) __printf(4, 5);

#endif
