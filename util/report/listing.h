/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_LISTING_H
#define AUTOFDO_UTIL_REPORT_LISTING_H

#include "util/report/report.h"

/* This lays a function's counts out beside its source lines. */

/*
 * No function is this long. Code that has no source line is at line 0, so its offset
 * is the function's first line, negated, modulo 2^16.
 */
#define FAR_OFFSET 0x4000

/* A pseudo probe whose line is not known gets this offset, which no line has. */
#define PROBE_OFFSET(id) (PROFILE_MAX_OFFSET + 1 + (id))

/* Where an offset in a function is. */
struct source_place {
	u32 offset; /* For a probe with no line, this is its id. */
	unsigned int line; /* This is the source line, or 0 if it is unknown or there is none. */
	char label[24]; /* "123", or else "+3", "probe 3" or "no line" */
};

/* @first_line is the function's, or 0 if unknown. */
struct source_place source_place__at(u32 offset, unsigned int first_line);

struct listing_row {
	struct source_place place;
	const char *text; /* This is the source line's text, or NULL. */
	const struct profile_line *line; /* NULL where the profile has none */
	struct profile_func *const *inlined; /* the calls that are inlined here */
	size_t nr_inlined;
};

/* The lines of one function that have counts; given its source, those around them too. */
struct listing {
	VEC(struct listing_row) rows; /* in the source's order */
	const char *caveat; /* why the source is missing or may mislead; or NULL */
};

void listing__init(struct listing *listing, struct report *report, const struct report_func *func);
void listing__exit(struct listing *listing);

#endif
