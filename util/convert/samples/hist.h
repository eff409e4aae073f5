/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_HIST_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_HIST_H

#include "util/convert/samples/addr-space.h"
#include "util/convert/samples/runs.h"
#include "util/convert/samples/weights.h"

/*
 * This makes the histogram of one recording: how often each address, range and branch was sampled.
 */

/* Samples that fell in one binary. */
struct hits {
	u64 all; /* by their address, as perf counts them */
	u64 traced; /* that gave branch stacks */
	u64 addressed; /* that gave only an address */
	u64 ticks; /* those of ->addressed that are of look-ahead's timer */
};

/* Samples and branch entries that were discarded, by cause. */
struct discards {
	/* Samples. */
	u64 unmapped; /* in user code outside their task's mappings */
	u64 kernel; /* in a kernel that the recording does not map, or a guest */
	/* Branch entries. */
	u64 crossing; /* into or out of the kernel, or in a kernel that is not mapped */
	u64 doubled; /* the newest, stored twice */
	u64 wrong_path; /* speculated, and never retired */
};

struct event_hist {
	struct runs runs;
	struct runs retpolines; /* with RUN_RETPOLINE, counted without weights */
	VEC(struct hits) hits; /* by binary number, less 1; may be short */
	struct discards discards;
	struct run_weights *weights; /* for look-ahead */
	VEC(double) credits; /* likewise: its share of the samples, less those it was given */
	u64 samples, last_time;
	double periods; /* of all the samples */
	bool in_half; /* the latest sample counts in run.half */
	/* How many branch entries, and bare addresses, were added; and their weights' sum. */
	struct weighed {
		double nr, weight;
	} entries, addresses;
};

struct hist_rules {
	bool unweighted; /* every sample counts 1 */
	bool addresses_only; /* ignore branch stacks */
};

/*
 * One recording, added up by place for each of its events: which of them matter is known
 * only at its end. Set the first two members and zero the rest.
 */
struct hist {
	struct hist_rules rules;
	struct hist_progress *progress;

	struct datafile rec;
	struct addr_spaces spaces;
	VEC(struct event_hist) events; /* as in rec.events; may be short */
};

/* Shared by histograms that run at once. */
struct hist_progress {
	u64 done, total;
};

/* Call hist__exit() whatever the result. */
int hist__read(struct hist *hist, const char *path, struct error *err);
/* Frees all but ->rec. */
void hist__exit(struct hist *hist);

#endif
