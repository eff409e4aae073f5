/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_COUNT_RESOLVE_H
#define AUTOFDO_UTIL_COUNT_RESOLVE_H

#include "util/count/census.h"
#include "util/count/counts.h"
#include "util/symbol/binary.h"

struct resolve_stats {
	u64 ranges; /* straight runs between two branch entries */
	u64 impossible; /* those of them that the code cannot have made */
	double agreement; /* the overlap, 0 to 1, of the two halves of the samples */
};

/*
 * Fill the empty @counts from the runs of @sampled, which is the loaded @binary: with its
 * branch stacks, checked against the code, or else with its addresses. The counts may come
 * out empty.
 */
int counts__resolve(struct counts *counts, const struct census_binary *sampled,
		    const struct binary *binary, struct resolve_stats *stats, struct error *err);

/* How many times as many samples would be enough, given @samples; at most 1 if these are. */
double resolve_stats__shortfall(const struct resolve_stats *stats, u64 samples);
/* If so, a shortfall is only that the samples are too few to judge by. */
bool resolve_stats__halves_agree(const struct resolve_stats *stats);

#endif
