/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_THROTTLE_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_THROTTLE_H

/*
 * This decides how often to run ahead. Sampling is dense at first, backs off as runs stop finding
 * new code, and is dense again when they find some. A reserve bounds how long it can stay dense.
 */

#include <stdatomic.h>
#include <stdbool.h>
#include <linux/types.h>

/* What runs may cost. The samplers share it. A zero-initialized budget has no limit. */
struct budget {
	atomic_uint share; /* the share of the target's CPU time that runs may take, in 0.01% */
	atomic_uint branch_ns; /* Each branch is charged at least this, which bounds the file. */
	atomic_ullong user_gap; /* the time in user mode that has lately paid for one run, in ns */
	atomic_bool in_kernel; /* The thread that was sampled last spends most of its time there. */
	/* The timer is on for one part in ->parts of the time since ->parts_since (see duty.h). */
	atomic_uint parts, earlier_parts;
	atomic_ullong parts_since;
};

/* Return how many periods a tick at @time stands for. */
static inline unsigned int budget__stretch(const struct budget *budget, u64 time)
{
	return (time > budget->parts_since ? budget->parts : budget->earlier_parts) ?: 1;
}

/* This spaces one CPU's runs evenly within the budget. Start with zeros. */
struct spacing {
	u64 usual_cost; /* what a run has lately taken, in ns */
	u64 runs; /* how many runs that is the mean of */
	s64 elapsed; /* the target's CPU time that has not yet paid for a run */
};

/* Return the target's CPU time that pays for a usual run. */
u64 spacing__gap(const struct spacing *spacing, const struct budget *budget);
/* Return how much more of that time must pass before the next run. */
u64 spacing__wait(const struct spacing *spacing, const struct budget *budget);
/* Pay for a run that took @cost ns and gave @branches. */
void spacing__charge(struct spacing *spacing, const struct budget *budget, u64 cost, u64 branches);

struct throttle {
	struct budget *budget;
	s64 reserve; /* what runs may still take beyond the steady share, in ns */
	u64 served; /* the target's CPU time at the last update */
	u64 branches; /* the total of all the runs */
	u64 quiet_runs; /* the runs since the last that showed new code */
	double novelty; /* the share of the latest runs' branches that few runs before had taken */
};

/* Borrows @budget. */
void throttle__init(struct throttle *throttle, struct budget *budget);
/* Count a run. @novelty is the share of its @branches that few runs before had taken. */
void throttle__add_run(struct throttle *throttle, u64 branches, double novelty);
/* Whether runs work well enough on this program for most of the timer's addresses to be spared. */
bool throttle__spares_ticks(const struct throttle *throttle);
/* Set the budget, now that the target has had @served ns of CPU time in all. */
void throttle__update(struct throttle *throttle, u64 served);

#endif
