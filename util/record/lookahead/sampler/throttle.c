// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/record/lookahead/sampler/throttle.h"

#define WHOLE 10000
/* The timer, the writing of the file and its conversion come on top of these shares. */
#define DENSE_SHARE 100
#define STEADY_SHARE 55
#define SETTLED_SHARE 35
/* At 24 bytes a branch, the file then grows by at most 2.4 and 1.0 MB for each CPU second. */
#define DENSE_BRANCH_NS 100
#define STEADY_BRANCH_NS 130
/* What being dense may take beyond the steady share: enough for two minutes of CPU time. */
#define MAX_RESERVE_NS ((s64)(540 * NSEC_PER_MSEC))

/*
 * Counts have settled when this many runs have come since the last new code, and the latest have
 * found next to nothing that was rare.
 */
#define SETTLED_RUNS 2000
#define SETTLED_NOVELTY 0.002
#define NEW_CODE_NOVELTY 0.02
/* All ticks are kept for this much CPU time, and for as long as runs give fewer branches than this. */
#define ALL_TICKS_NS (200 * NSEC_PER_MSEC)
#define LEAST_BRANCHES_PER_MS 1
/* Averages follow about this many runs. */
#define COST_RUNS 16
#define NOVELTY_RUNS 24

u64 spacing__gap(const struct spacing *spacing, const struct budget *budget)
{
	unsigned int share = budget->share;

	return share ? spacing->usual_cost * WHOLE / share : 0;
}

/* A run may come early or late by up to a gap, so that it can take the first tick of a duty cycle. */
u64 spacing__wait(const struct spacing *spacing, const struct budget *budget)
{
	s64 due = spacing__gap(spacing, budget) / 2;

	return due && due > spacing->elapsed ? due - spacing->elapsed : 0;
}

void spacing__charge(struct spacing *spacing, const struct budget *budget, u64 cost, u64 branches)
{
	s64 gap = spacing__gap(spacing, budget);

	spacing->elapsed = max(min(spacing->elapsed - gap, gap), -gap / 2);
	cost = max(cost, branches * budget->branch_ns);
	spacing->runs += spacing->runs < COST_RUNS;
	spacing->usual_cost = (spacing->usual_cost * (spacing->runs - 1) + cost) / spacing->runs;
}

void throttle__init(struct throttle *throttle, struct budget *budget)
{
	*throttle = (struct throttle){ .budget = budget, .reserve = MAX_RESERVE_NS, .novelty = 1 };
	throttle__update(throttle, 0);
}

void throttle__add_run(struct throttle *throttle, u64 branches, double novelty)
{
	throttle->branches += branches;
	throttle->novelty += (novelty - throttle->novelty) / NOVELTY_RUNS;
	throttle->quiet_runs = throttle->novelty > NEW_CODE_NOVELTY ? 0 : throttle->quiet_runs + 1;
}

bool throttle__spares_ticks(const struct throttle *throttle)
{
	return throttle->served > ALL_TICKS_NS &&
	       throttle->branches > throttle->served / NSEC_PER_MSEC * LEAST_BRANCHES_PER_MS;
}

void throttle__update(struct throttle *throttle, u64 served)
{
	struct budget *budget = throttle->budget;
	s64 share = budget->share, passed = min(served - throttle->served, (u64)1 << 40);
	bool settled = throttle->quiet_runs >= SETTLED_RUNS && throttle->novelty < SETTLED_NOVELTY;
	bool dense;

	throttle->served = served;
	throttle->reserve += passed * (STEADY_SHARE - share) / WHOLE;
	throttle->reserve = min(throttle->reserve, MAX_RESERVE_NS);
	/* Once dense, it stays so until the counts settle. */
	dense = throttle->reserve > 0 && (share == DENSE_SHARE ? !settled : !throttle->quiet_runs);
	budget->branch_ns = dense ? DENSE_BRANCH_NS : STEADY_BRANCH_NS;
	budget->share = dense ? DENSE_SHARE : settled ? SETTLED_SHARE : STEADY_SHARE;
}
