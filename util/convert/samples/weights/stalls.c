// SPDX-License-Identifier: GPL-2.0
/*
 * A cache miss or a contended lock can take far longer than the recorder estimates. The timer's
 * ticks then pile up on one instruction, and their excess over the estimate measures the stall.
 */
#include "util/convert/samples/weights/batch.h"

/* An instruction stalls if it has this many times the ticks that its whole ranges should have, */
#define STALL_FACTOR 1.5
/* and more than chance explains, by this many standard deviations. */
#define STALL_SIGMAS 2
/* The ticks of a tight loop gather on one instruction too, but its few cycles are no stall. */
#define LEAST_STALL_CYCLES 10
#define MAX_CYCLES_PER_BRANCH 100.0

/* An instruction that has ticks. The sums are over the ranges that go through it. */
struct site {
	u64 place;
	double ticks;
	double executions, cycles;
	bool is_exempt; /* Some of them run mostly in traces that are exempt. */
	double stall; /* the result of site__stall() */
};

typedef VEC(struct site) site_list;

/* What the traces add up to for one range. */
struct range_sums {
	double executions, estimated_cycles;
	double exempt_executions;
};

static int by_place(const void *left, const void *right)
{
	const struct batch_tick *a = left, *b = right;

	return compare(a->place, b->place) ?: compare(a->period, b->period);
}

/* Ticks count in proportion to their periods, and an average one counts 1. */
static void list_sites(struct batch *batch, site_list *sites)
{
	double periods = 0;

	vec__sort(&batch->ticks, by_place);
	vec__for_each(&batch->ticks, tick)
		periods += tick->period;
	vec__for_each(&batch->ticks, tick) {
		if (!sites->nr || sites->v[sites->nr - 1].place != tick->place)
			vec__push(sites, { .place = tick->place });
		sites->v[sites->nr - 1].ticks += tick->period / periods * batch->ticks.nr;
	}
}

/* Declares @site, a pointer to each of @sites in @range. */
#define range__for_each_site(range, sites, site)                                                \
	for (struct site *site = (sites)->v + vec__count_below(sites, place, (range)->start);   \
	     (range)->start && site < (sites)->v + (sites)->nr && site->place <= (range)->from; \
	     site++)

/*
 * Stalls are judged against the ordinary code around them. A trace that is nearly all copies or
 * other slow instructions has too little of that, and between barriers no code runs at its usual speed.
 */
static bool trace__is_exempt(const struct trace *trace)
{
	return trace->blocked || trace->cycles > MAX_CYCLES_PER_BRANCH * trace->nr;
}

/* Return the time for which @site stalls, as a multiple of the estimated time of its ranges. */
static double site__stall(const struct site *site, double cycles_per_tick)
{
	double expected = site->cycles / cycles_per_tick;
	double excess = site->ticks - expected - STALL_SIGMAS * sqrt(expected + 1);

	if (!site->executions || site->is_exempt || site->ticks < STALL_FACTOR * expected ||
	    excess * cycles_per_tick < LEAST_STALL_CYCLES * site->executions)
		return 0;
	return excess / expected;
}

bool batch__find_stalls(struct batch *batch)
{
	double cycles = 0, ticks = 0;
	struct range_sums *sums;
	site_list sites = {};
	bool found = false;

	if (!batch->ticks.nr)
		return false;
	list_sites(batch, &sites);
	sums = xcalloc(batch->nr_ranges, sizeof(*sums));
	vec__for_each(&batch->traces, trace) {
		trace__for_each_entry(batch, trace, walk)
		{
			sums[walk.range].executions += walk.weight;
			sums[walk.range].exempt_executions += trace__is_exempt(trace) ?
								      walk.weight :
								      0;
			sums[walk.range].estimated_cycles += walk.weight * walk.cycles /
							     (1 + batch->stalls[walk.range]);
			cycles += walk.weight * walk.cycles;
		}
	}
	for (size_t i = 0; i < batch->nr_ranges; i++) {
		range__for_each_site(&batch->ranges[i], &sites, site)
		{
			site->executions += sums[i].executions;
			site->is_exempt |= sums[i].exempt_executions * 2 > sums[i].executions;
			site->cycles += sums[i].estimated_cycles;
		}
	}

	vec__for_each(&sites, site)
		ticks += site->executions ? site->ticks : 0;
	vec__for_each(&sites, site)
		site->stall = ticks ? site__stall(site, cycles / ticks) : 0;
	for (size_t i = 0; i < batch->nr_ranges; i++) {
		batch->stalls[i] = 0;
		range__for_each_site(&batch->ranges[i], &sites, site)
			batch->stalls[i] += site->stall;
		found |= batch->stalls[i] > 0;
	}
	free(sums);
	vec__exit(&sites);
	return found;
}
