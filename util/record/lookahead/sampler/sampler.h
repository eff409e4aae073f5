/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_SAMPLER_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_SAMPLER_H

/* In the sandbox: takes a sample of a thread that is off its CPU. All workers share one. */

#include <pthread.h>
#include "util/record/lookahead/sandbox/channel.h"
#include "util/record/lookahead/engine/runner.h"
#include "util/record/lookahead/sampler/throttle.h"
#include "util/record/lookahead/sampler/ticks.h"

/* How to sample. The recorder fills it in, and each sandbox inherits it. */
struct sampler_config {
	const struct arch_model_ops *ops;
	size_t depth;
	struct budget *budget; /* in shared memory */
	const struct cpuset *online;
	bool may_hold, may_stop;
	bool reports_mappings; /* the kernel does not */
	unsigned int ticks_per_period; /* of the main timer */
	bool first_ticks; /* a fast timer serves for a workload's first moments */
	VEC(int) tracking_fds; /* ring buffers that get every mapping of the sampled processes */
	VEC(struct channel) channels;
};

struct sampler {
	const struct sampler_config *config;
	VEC(struct ring_view) tracking;
	atomic_int nr_first_ticks;
	struct tasks tasks;
	struct page_history history;
	atomic_ullong mappings[1024]; /* hashes of those that runs have gone through */
	pthread_mutex_t lock;
	VEC(struct runner *) idle;
};

/* @sampler starts zeroed. It lasts as long as the sandbox does. */
int sampler__init(struct sampler *sampler, const struct sampler_config *config, struct error *err);

/* One try at a sample. */
struct attempt {
	struct channel *channel;
	struct tick tick;
	u64 time; /* of the tick or the stop */
	/* Either the caller has preempted the thread at a tick, */
	const u64 *regs; /* of a struct tick_sample */
	long switches; /* scheduling__switches() when the caller woke */
	u64 max_delay; /* the longest that a switch of threads takes */
	/* or a broker has stopped it. */
	const struct stop_job *job;

	/* The results. */
	size_t branches;
	double kernel_factor; /* the thread's CPU time over its time in user mode; 0 if unknown */
	bool new_mappings;

	bool reopened, lost_hold;
};

enum outcome sampler__take(struct sampler *sampler, struct attempt *attempt);

#endif
