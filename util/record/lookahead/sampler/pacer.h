/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_PACER_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_PACER_H

#include "util/record/lookahead/sampler/sampler.h"

/*
 * The timer for where perf_event_open is denied: a thread that follows, in /proc, the CPU
 * time of the target's threads, and posts each that is due to the sampler of its CPU.
 */
struct pacer {
	const struct target *target;
	const struct sandbox *sandbox; /* it is our child, but must not be sampled */
	struct sampler *samplers;
	size_t nr_samplers;
	u64 period; /* ns of a thread's CPU time */
	int end_fd; /* readable once sampling is to end */

	pthread_t thread;
	bool started;
	unsigned int seed;
	u64 scans;
	struct hashmap due, next_due; /* by thread: the CPU time of its next sample */
	pid_list processes, threads;
};

/* Set the members up to ->end_fd, and zero the others, first. */
int pacer__start(struct pacer *pacer, struct error *err);
/* Wait for the thread's end, once ->end_fd is readable. It need not have been started. */
void pacer__join(struct pacer *pacer);

#endif
