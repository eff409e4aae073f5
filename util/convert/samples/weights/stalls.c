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
#define LEAST_STALL_CYCLES 20
/* Had it not stalled, the instruction would have had about this share of its ranges' ticks. */
#define OWN_SHARE 0.3
#define MAX_CYCLES_PER_BRANCH 40.0
#define LEAST_MEAN_DEPTH 0.4
/* A stall lowers the weights of its traces, which shows it to be longer still. */
#define ROUNDS 6
/* Time is moved within the code between barriers if this share of the traces end at one. */
#define LEAST_BLOCKED_SHARE 0.1
#define EVEN_ROUNDS 3
#define EVEN_SIGMAS 1

/* What the traces add up to for one range. */
struct range_sums {
	double executions, estimated_cycles;
	double exempt_executions;
	double depths; /* the executions, each times the share of its trace that came before it */
};

/* Return the time for which @site stalls, as a multiple of the estimated time of its ranges. */
static double site__stall(const struct site *site, double cycles_per_tick)
{
	double expected = site->cycles / cycles_per_tick;
	double excess = site->ticks - expected - STALL_SIGMAS * sqrt(expected + 1);

	if (site->exempt_executions * 2 >= site->executions ||
	    site->ticks < STALL_FACTOR * expected ||
	    excess * cycles_per_tick < LEAST_STALL_CYCLES * site->executions)
		return 0;
	/* The margins above are only for the test. Taking them off would leave each stall too short. */
	return site->ticks / expected - OWN_SHARE;
}

/* Add the executions that @trace stands for to @sums, as if there were no barriers. Returns their time. */
static double trace__add_up(const struct trace *trace, const struct batch *batch,
			    struct range_sums *sums)
{
	double cycles = trace__stalled_cycles(trace, batch), exempt_weight;
	double weight = trace->period / trace__reach(trace, cycles);
	double step = weight / (trace->nr ?: 1);

	/*
	 * Stalls are judged against the ordinary code around them. A trace that is nearly all copies
	 * has too little of that, and between barriers no code runs at its usual speed.
	 */
	exempt_weight = trace->blocked || cycles > MAX_CYCLES_PER_BRANCH * trace->nr ? weight : 0;
	trace__for_each_visit(batch, trace, visit) {
		sums[visit->range].executions += weight * visit->count;
		sums[visit->range].exempt_executions += exempt_weight * visit->count;
		sums[visit->range].depths += step * visit->depths;
		sums[visit->range].estimated_cycles += weight * visit->cycles;
	}
	return weight * cycles;
}

/* A range that comes early in its traces follows a barrier, so it runs more often than they show. */
static bool range_sums__are_exempt(const struct range_sums *sums)
{
	return sums->exempt_executions * 2 > sums->executions ||
	       sums->depths < LEAST_MEAN_DEPTH * sums->executions;
}

/* Compare the ticks at the sites with the present weights. Returns false if they show no stall. */
static bool batch__refine_stalls(struct batch *batch)
{
	struct range_sums *sums = xcalloc(batch->nr_ranges, sizeof(*sums));
	double cycles = 0, ticks = 0;
	bool found = false;

	vec__for_each(&batch->traces, trace)
		cycles += trace__add_up(trace, batch, sums);
	batch__clear_sites(batch);
	for (size_t i = 0; i < batch->nr_ranges; i++) {
		range__for_each_site(batch, i, site) {
			site->executions += sums[i].executions;
			site->exempt_executions += range_sums__are_exempt(&sums[i]) ?
							   sums[i].executions :
							   0;
			site->cycles += sums[i].estimated_cycles;
		}
	}
	free(sums);

	vec__for_each(&batch->sites, site)
		ticks += site->executions ? site->ticks : 0;
	for (size_t i = 0; ticks && i < batch->nr_ranges; i++) {
		batch->stalls[i] = 0;
		range__for_each_site(batch, i, site)
			batch->stalls[i] += site__stall(site, cycles / ticks);
		found |= batch->stalls[i] > 0;
	}
	return found;
}

void batch__find_stalls(struct batch *batch)
{
	for (int round = 0; batch->sites.nr && round < ROUNDS; round++)
		if (!batch__refine_stalls(batch))
			break;
}

static bool range_sums__are_blocked(const struct range_sums *sums)
{
	return sums->exempt_executions * 2 > sums->executions;
}

/*
 * Give the blocked ranges that have too many ticks more time, and all of them less, so that their
 * total stays as it was estimated. *@level is the factor for those that do not stall.
 */
static void batch__move_time(struct batch *batch, double *level)
{
	struct range_sums *sums = xcalloc(batch->nr_ranges, sizeof(*sums));
	double estimated = 0, stalled = 0, ticks = 0;

	vec__for_each(&batch->traces, trace) {
		trace__for_each_visit(batch, trace, visit) {
			struct range_sums *range = &sums[visit->range];

			range->executions += visit->executions;
			range->exempt_executions += trace->blocked ? visit->executions : 0;
			range->estimated_cycles += visit->executions * visit->cycles / visit->count;
		}
	}
	batch__clear_sites(batch);
	for (size_t i = 0; i < batch->nr_ranges; i++) {
		bool blocked = range_sums__are_blocked(&sums[i]);

		estimated += blocked ? sums[i].estimated_cycles : 0;
		range__for_each_site(batch, i, site) {
			site->executions += sums[i].executions;
			site->exempt_executions += blocked ? sums[i].executions : 0;
			site->cycles += sums[i].estimated_cycles;
		}
	}
	vec__for_each(&batch->sites, site)
		ticks += site->executions ?
				 site->ticks * site->exempt_executions / site->executions :
				 0;

	for (size_t i = 0; ticks && i < batch->nr_ranges; i++) {
		if (!range_sums__are_blocked(&sums[i]))
			continue;
		batch->stalls[i] = 0;
		range__for_each_site(batch, i, site) {
			double expected = *level * site->cycles / estimated * ticks;

			batch->stalls[i] +=
				fmax(site->ticks - expected - EVEN_SIGMAS * sqrt(expected + 1), 0) /
				expected;
		}
		stalled += sums[i].estimated_cycles * (1 + batch->stalls[i]);
	}
	if (stalled)
		*level = estimated / stalled;
	for (size_t i = 0; stalled && i < batch->nr_ranges; i++)
		if (range_sums__are_blocked(&sums[i]))
			batch->stalls[i] = (1 + batch->stalls[i]) * *level - 1;
	free(sums);
}

/*
 * How many runs see a range depends on the time before it. Where a cache miss takes most of that time,
 * the code after the miss would be counted higher than the code before it on the same path.
 */
void batch__even_out(struct batch *batch)
{
	double blocked = 0, level = 1;

	vec__for_each(&batch->traces, trace)
		blocked += trace->blocked;
	if (blocked < LEAST_BLOCKED_SHARE * batch->traces.nr)
		return;
	for (int round = 0; batch->sites.nr && round < EVEN_ROUNDS; round++) {
		batch__move_time(batch, &level);
		batch__find_barriers(batch);
	}
}
