/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_RATES_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_RATES_H

/*
 * This measures how often some instructions run, by counting them with a hardware breakpoint for
 * about a millisecond at a time. It does so for code between system calls, whose time says little
 * about its counts. The kernel handles each hit by itself: the thread gets no signal and is not
 * stopped. Where no breakpoint can be opened, nothing is measured.
 */

#include <pthread.h>
#include "arch/model.h"
#include "util/record/lookahead/engine/task.h"

#define RATES_PROBES 128

struct backlog;

/* An instruction that is being measured. */
struct rate_probe {
	u64 program; /* as in struct task_state */
	u64 addr; /* This is 0 in a free slot. */
	double interval; /* the thread's CPU time between hits, in ns, or 0 before the first window */
	unsigned int windows,
		empty_windows; /* how many it has had, and how many in a row had no hit */
};

/* Set the first two members, and zero the rest. */
struct rates {
	struct backlog *backlog; /* It gets the results. */
	int end_fd; /* This is readable once sampling is to end. */

	pthread_mutex_t lock; /* This guards the rest. */
	pthread_cond_t wake;
	pthread_t thread;
	bool started, ending;
	s64 credit; /* the time that measuring may still take, in ns */
	struct task latest; /* the last thread that was sampled; its descriptors are not used */
	struct rate_probe probes[RATES_PROBES];
	u64 nr_runs, nr_windows;
	u16 sightings[4096]; /* how often runs have taken each branch, by a hash of its address */
};

/* Offer @task, which has just been sampled, for the next measurement. Any thread may call this. */
void rates__add_thread(struct rates *rates, const struct task *task);
/* A run of @program took the @nr @branches and ended at a barrier. It pays for some measuring. */
void rates__add_run(struct rates *rates, u64 program, const struct model_branch *branches,
		    size_t nr);
/* End the measuring, once ->end_fd is readable. */
void rates__join(struct rates *rates);

#endif
