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
	unsigned int budget; /* the share of CPU time that sampling may take, in 0.1%; 0 for any */
	const struct cpuset *online;
	bool may_hold, may_stop;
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

/* How the caller came to have a thread off its CPU, by preempting it. */
struct hold {
	int cpu;
	u64 time; /* of the tick */
	const u64 *regs; /* at the tick */
	long switches; /* sampler__own_switches() when the caller woke */
};

/* How often the calling thread has left its CPU. */
long sampler__own_switches(void);
/* Sample a thread that the caller holds or, if @hold is NULL, has stopped. */
enum outcome sampler__take(struct sampler *sampler, const struct tick *tick,
			   const struct hold *hold, struct sampler_stats *stats);

#endif
