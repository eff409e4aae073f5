/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_WORKER_H
#define AUTOFDO_UTIL_LOOKAHEAD_WORKER_H

#include <pthread.h>
#include <semaphore.h>
#include "util/lookahead/sampler.h"

#define TICK_SAMPLE_TYPE (PLAN_SAMPLE_TYPE | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER)

/*
 * The thread that takes one CPU's samples. It is pinned there and wakes before any other, so
 * by waking it holds the sampled thread off the CPU, without that thread seeing anything.
 */
struct worker {
	struct sampler *sampler;
	int cpu;
	/* Where ticks come from: the kernel's timers, or else worker__post(). */
	struct ring *ring, *first_ring; /* the latter for the sampler's ->first_ticks */
	int mailbox[2];
	struct sampler_stats stats; /* to be read once it has ended */

	pthread_t thread;
	bool started;
	sem_t settled;
	atomic_int tid;
	atomic_uint wakeups;
	atomic_bool adrift; /* it works from other CPUs, as it gets no turn on its own */
	unsigned int wakeups_seen;
	u64 stuck_since;

	struct stops stops;
	u64 usual_delay; /* from a tick to its waking */
	unsigned int odd_ticks; /* since the last whole period */
	unsigned int misses; /* ticks in a row that came too late */
	u64 charged; /* its CPU time, when ->credit was last lowered */
	s64 credit; /* how much more time it may cost */
	u64 unsampled; /* CPU time that no sample stands for yet */
};

/* False under SCHED_IDLE, which never preempts, and which only the privileged may leave. */
bool worker__can_preempt(void);

/* Set the members up to ->first_ring, and zero the others, first. */
int worker__start(struct worker *worker, struct error *err);
/* Wait until it is ready on its CPU, or until clock__now() reaches @deadline. */
void worker__await(struct worker *worker, u64 deadline);
/* Wait for its end, which sampler__end() brings about. Also if it has not been started. */
void worker__join(struct worker *worker);

/* Have a worker with no ring stop and sample a thread. Never blocks. */
void worker__post(struct worker *worker, const struct tick *tick);
/* Call now and then: moves a worker that is kept off its CPU to the others. */
void worker__watch(struct worker *worker);

#endif
