/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_HIST_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_HIST_H

#include "util/convert/samples/addr-space.h"
#include "util/convert/samples/runs.h"
#include "util/convert/samples/weights/weights.h"

/*
 * This makes the histogram of one recording: how often each address, range and branch was sampled.
 */

/* The numbers of samples that fell in one binary. */
struct hits {
	u64 all; /* Samples whose address is in it. This is what perf counts. */
	u64 traced; /* Samples that gave it a branch stack. */
	u64 addressed; /* Samples that gave it only an address. */
	u64 ticks; /* The part of ->addressed that came from look-ahead's timer. */
};

/* Samples and branch entries that were discarded, by cause. */
struct discards {
	/* These count samples. */
	u64 unmapped; /* in user code outside their task's mappings */
	u64 kernel; /* in a kernel that the recording does not map, or a guest */
	/* These count branch entries. */
	u64 crossing; /* into or out of the kernel, or in a kernel that is not mapped */
	u64 doubled; /* The hardware stored the newest entry twice. */
	u64 wrong_path; /* The branch was speculated, and never retired. */
};

/* The histogram of one event. */
struct event_hist {
	struct runs runs;
	struct runs retpolines; /* These start with RUN_RETPOLINE, and are not weighted. */
	VEC(struct hits) hits; /* Binary N is at index N - 1, if the vector is that long. */
	struct discards discards;
	struct run_weights *weights; /* This is NULL unless the event is look-ahead. */
	VEC(double) credits; /* How many look-ahead samples each binary is owed. */
	u64 samples, last_time;
	double periods; /* the sum of the periods of all the samples */
	bool in_half; /* the latest sample counts in run.half */
	/* The number and total weight of the branch entries, and of the bare addresses. */
	struct weighed {
		double nr, weight;
	} entries, addresses;
};

struct hist_rules {
	bool unweighted; /* every sample counts 1 */
	bool addresses_only; /* ignore branch stacks */
};

/*
 * This has a histogram for each event of one recording, because only the end of the recording shows
 * which events matter. Set the first two members and zero the rest.
 */
struct hist {
	struct hist_rules rules;
	struct hist_progress *progress;

	struct datafile rec;
	struct addr_spaces spaces;
	VEC(struct event_hist) events; /* These parallel rec.events, up to the last with samples. */
};

/* The bytes read so far. Histograms that are made in parallel share this. */
struct hist_progress {
	u64 done, total;
};

/* Read the recording at @path. Call hist__exit() whatever the result. */
int hist__read(struct hist *hist, const char *path, struct error *err);
/* Free everything except ->rec. */
void hist__exit(struct hist *hist);

#endif
