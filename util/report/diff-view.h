/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_DIFF_VIEW_H
#define AUTOFDO_UTIL_REPORT_DIFF_VIEW_H

#include "util/base/json.h"
#include "util/profile/overlap.h"

/* This compares two profile files, and shows the functions and lines that differ most. */

struct diff_options {
	unsigned int top, lines; /* List this many functions, and lines of each; 0 means all. */
	bool by_line; /* Add up the discriminators of each line first. */
};

/* It points into itself, so it must not move. */
struct diff {
	struct profile profiles[2];
	struct overlap overlap;
	bool incomparable; /* The comparison failed, since only one profile counts pseudo probes. */
};

/* Call diff__exit() also after a failure. */
int diff__init(struct diff *diff, const char *const paths[2], const struct diff_options *options,
	       struct error *err);
void diff__exit(struct diff *diff);

void diff__print_text(const struct diff *diff, const struct diff_options *options, FILE *fp);
/* Add "overlap" and "functions" to the JSON object that is open. */
void diff__json(const struct diff *diff, const struct diff_options *options, struct json *json);

#endif
