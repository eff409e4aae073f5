/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_SITES_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_SITES_H

/* This adds a batch's ticks up by instruction, so that they can be compared with its traces. */

#include "util/convert/samples/weights/batch.h"

/* An instruction that has ticks. The sums are over the ranges that go through it. */
struct site {
	u64 place;
	double ticks;
	double executions, cycles;
	double exempt_executions; /* the part of ->executions that the present step leaves alone */
};

typedef VEC(struct site) site_list;

/* List them by place. Ticks count in proportion to their periods, and an average one counts 1. */
void batch__list_sites(struct batch *batch, site_list *sites);

/* Declares @site, a pointer to each of @sites in @range. */
#define range__for_each_site(range, sites, site)                                                \
	for (struct site *site = (sites)->v + vec__count_below(sites, place, (range)->start);   \
	     (range)->start && site < (sites)->v + (sites)->nr && site->place <= (range)->from; \
	     site++)

#endif
