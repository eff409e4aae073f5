/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_COUNT_RESOLVE_H
#define AUTOFDO_UTIL_CONVERT_COUNT_RESOLVE_H

#include "util/convert/count/counts.h"
#include "util/convert/samples/totals.h"
#include "util/symbol/binary.h"

/*
 * This turns a binary's samples from file offsets into counts at its addresses, and discards the
 * ranges that its code cannot have run.
 */

struct resolve_stats {
	u64 ranges; /* straight runs between two branch entries */
	u64 impossible; /* ranges that the code cannot have run straight through */
	bool single_branches; /* Some ranges come from branches that were sampled one at a time */
	bool lookahead; /* The ranges come from look-ahead. */
	double agreement; /* the overlap, 0 to 1, of the two halves of the samples */
};

/* Whether @sampled has branch stacks that give ranges. */
bool sampled_binary__is_traced(const struct sampled_binary *sampled);

/*
 * Fill the empty @counts from the runs of @sampled, which is the loaded @binary. For
 * COUNTS_TRACED its branch stacks are used, checked against the code, and for COUNTS_SAMPLED
 * its addresses. The counts may come out empty.
 */
int counts__resolve(struct counts *counts, enum counts_kind kind,
		    const struct sampled_binary *sampled, const struct binary *binary,
		    struct resolve_stats *stats, struct error *err);

/* How many times as many samples would be enough, given @samples; at most 1 if these are. */
double resolve_stats__shortfall(const struct resolve_stats *stats, u64 samples);
/* The least overlap of two halves of that many samples that is enough. */
double resolve_stats__needed_agreement(const struct resolve_stats *stats, u64 samples);

#endif
