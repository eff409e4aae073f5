/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_SAMPLER_H
#define AUTOFDO_UTIL_LOOKAHEAD_SAMPLER_H

#include "util/lookahead/backlog.h"
#include "util/lookahead/stop.h"
#include "util/plan/evlist.h"

/* What became of a tick. */
enum outcome {
	OUTCOME_HELD,
	OUTCOME_STOPPED,
	OUTCOME_MISSED, /* the thread ran on, slept or ended */
	OUTCOME_IN_KERNEL, /* or in another state that the model cannot start from */
	OUTCOME_32_BIT,
	OUTCOME_FORBIDDEN,
	OUTCOME_SKIPPED, /* to keep the overhead down */
	OUTCOME_MAX,
	OUTCOME_NEEDS_STOP, /* not final */
};

struct sampler_stats {
	u64 outcomes[OUTCOME_MAX], ends[MODEL_END_MAX];
	u64 busy; /* ns */
};

/* Takes a sample of a thread that is off its CPU. All workers share one. */
struct sampler {
	const struct arch_model_ops *ops;
	size_t depth;
	unsigned int budget; /* the share of that time that sampling may take, in 0.1%; 0 for any */
	bool may_stop;
	bool reports_mappings;
	unsigned int ticks_per_period; /* of the main timer */
	struct evlist *first_ticks; /* a fast timer for a workload's first moments, or NULL */
	const struct evlist *tracking; /* if it reports every mapping of the sampled processes */

	atomic_int nr_first_ticks;
	struct backlog backlog;
	int end_fd; /* readable once sampling is to end */
	struct tasks tasks;
	pthread_mutex_t lock;
	VEC(struct runner *) idle;
};

/* Set the members up to ->may_stop, and zero the others, first. Exit also after a failure. */
int sampler__init(struct sampler *sampler, struct error *err);
void sampler__exit(struct sampler *sampler);
void sampler__end(struct sampler *sampler);

/* Sample a thread that the caller has preempted on @cpu, where it had @regs at @time. */
enum outcome sampler__take_held(struct sampler *sampler, const struct tick *tick, int cpu,
				const u64 *regs, u64 time, struct sampler_stats *stats);
/* Sample a thread that the caller has stopped. */
enum outcome sampler__take_stopped(struct sampler *sampler, const struct tick *tick,
				   struct sampler_stats *stats);

#endif
