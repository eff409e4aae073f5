/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_THROTTLE_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_THROTTLE_H

/*
 * How often to run ahead. Sampling is dense at first, backs off as runs stop finding new code,
 * and is dense again when they find some. A reserve bounds how long it can stay dense.
 */

#include <stdatomic.h>
#include <stdbool.h>
#include <linux/types.h>

/* The recorder sets it, and the sandbox sees it. Zeroed is no limit. */
struct budget {
	atomic_uint share; /* of the target's CPU time that runs may take, in 0.01% */
	atomic_uint branch_ns; /* the least that a branch counts as, which bounds the file */
	atomic_ullong duty_since; /* from this time on, the timer has a duty cycle (see duty.h) */
};

/* The target's CPU time that pays for a run of @cost ns. */
u64 budget__gap(const struct budget *budget, u64 cost);

#define DUTY_PARTS 5

/* How many periods a tick at @time stands for. */
static inline unsigned int budget__stretch(const struct budget *budget, u64 time)
{
	u64 since = budget->duty_since;

	return since && time > since ? DUTY_PARTS : 1;
}

/* Spaces one CPU's runs evenly within the budget. Zeroed is ready. */
struct spacing {
	u64 usual_cost; /* of a run, in ns */
	u64 elapsed; /* the target's CPU time since the last one */
};

/* How much more of the target's CPU time must pass before the next run. */
u64 spacing__wait(const struct spacing *spacing, const struct budget *budget);
/* After a run that took @cost ns and gave @branches. */
void spacing__charge(struct spacing *spacing, const struct budget *budget, u64 cost, u64 branches);

struct throttle {
	struct budget *budget;
	s64 reserve; /* ns */
	u64 served;
	u64 branches; /* in all the runs */
	u64 quiet_runs; /* since the last that showed new code */
	double novelty; /* the share of the latest runs' branches that few runs before had taken */
};

/* Borrows @budget. */
void throttle__init(struct throttle *throttle, struct budget *budget);
/* For each run, with that share of its @branches. */
void throttle__add_run(struct throttle *throttle, u64 branches, double novelty);
/* Whether runs work well enough on this program for most of the timer's addresses to be spared. */
bool throttle__spares_ticks(const struct throttle *throttle);
/* Set the budget, now that the target has had @served ns of CPU time in all. */
void throttle__update(struct throttle *throttle, u64 served);

#endif
