/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_EVENTS_VENDOR_EVENTS_H
#define AUTOFDO_UTIL_RECORD_EVENTS_VENDOR_EVENTS_H

#include <stdio.h>
#include "util/record/pmu/machine.h"

/*
 * This asks perf for the encodings of vendors' event names, such as frontend_retired.l1i_miss.
 * perf has the tables for every CPU, so we keep none.
 */

#define VENDOR_EVENT_NAME_MAX 128

struct vendor_event {
	char name[VENDOR_EVENT_NAME_MAX];
	/* This is NULL in an entry that only records that perf has been asked. */
	const struct pmu *pmu;
	char terms[96]; /* config, config1 and config2, in the syntax of an alias */
};

/* This caches perf's answers. A zero-initialized one is empty. */
struct vendor_events {
	VEC(struct vendor_event) list;
	bool no_perf; /* It could not be run. */
};

/* Borrows @program, the perf to ask in place of the one on PATH. With NULL, none is asked. */
void vendor_events__set_perf(const char *program);

/* Ask perf what @name means on each of @machine's PMUs, unless that is known. */
void vendor_events__ask(struct vendor_events *events, const struct machine *machine,
			const char *name);
/* Return the terms of @name on @pmu, or NULL. They last until the next question. */
const char *vendor_events__find(const struct vendor_events *events, const struct pmu *pmu,
				const char *name);
void vendor_events__exit(struct vendor_events *events);

/*
 * Take the first encoding of @name for each PMU from the output of `perf stat -vv -e NAME:D`. Lines
 * are cut at 255 bytes.
 */
void vendor_events__read(struct vendor_events *events, const struct machine *machine,
			 const char *name, FILE *fp);

#endif
