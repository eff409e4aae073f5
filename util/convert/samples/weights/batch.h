/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_BATCH_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_BATCH_H

/*
 * Look-ahead's runs are weighted in batches of a few thousand, which bounds the memory.
 *
 * 1. Each branch entry has the recorder's estimate of its cycles. predictor.h adds mispredictions.
 * 2. batch__weigh_phases() takes the time of phases that few runs start in from the ticks.
 * 3. batch__find_stalls() adds the time that the timer's ticks show beyond that estimate.
 * 4. batch__find_barriers() finds how long before each run's start the last barrier lay.
 * 5. batch__even_out() moves time to where the ticks fell, in the code between barriers.
 * 6. batch__fit_rates() scales the runs so that they agree with what breakpoints have counted.
 *
 * Below, a "range" is an element of struct runs, and a "trace" is one run of look-ahead. A trace goes
 * through the same ranges many times, so the steps use its "visits" wherever the order does not matter.
 */

#include <math.h>
#include "util/base/hashmap.h"
#include "util/convert/samples/runs.h"

/* A trace with fewer branches than this is taken to cover at least this many cycles. */
#define TRACE_FEW_BRANCHES 128
#define TRACE_LEAST_REACH 1500
/* A tight loop around a barrier has fewer branches than this. */
#define TIGHT_LOOP_BRANCHES 16

struct trace {
	u32 first, nr; /* its entries in the batch */
	u32 first_visit, nr_visits;
	u64 time;
	double period;
	bool blocked; /* A barrier ended it. */
	bool predicted; /* That barrier leaves the CPU's predictors as they were. */
	bool stands_in; /* Much of its period is the time of ticks that gave no run. */
	bool in_half;

	double cycles; /* the time of its whole path */
	double reach; /* the time that it would have covered with no barrier in its way */
	double lead; /* the time from the last barrier to its start, or INFINITY if that is long */
	double scale; /* the correction from measured rates */
};

/* Return the time over which to spread the period, so that a handful of branches do not get it all. */
static inline double trace__reach(const struct trace *trace, double cycles)
{
	return trace->nr < TRACE_FEW_BRANCHES ? fmax(cycles, TRACE_LEAST_REACH) : cycles;
}

/* The sums over those entries of one trace that have one range. */
struct visit {
	u32 range, count;
	u32 depths, max_depth; /* An entry's depth is the number of those before it. */
	float cycles; /* as estimated, without stalls */
	float executions; /* what the entries stand for, before the trace's ->scale is applied */
};

/* An instruction that has ticks. The sums are over the ranges that go through it. */
struct site {
	u64 place;
	double ticks; /* They count in proportion to their periods, and an average one counts 1. */
	double executions, cycles;
	double exempt_executions; /* the part of ->executions that the present step leaves alone */
};

struct batch_rate {
	u64 place, time;
	double rate;
};

struct batch {
	const struct run *ranges;
	size_t nr_ranges;
	float *stalls; /* For each range, its true time over its estimated time, less 1. */

	VEC(struct trace) traces; /* in order of time */
	/*
	 * For each branch entry, the index of its range and its estimated cycles. batch__list_visits()
	 * replaces the former with the index of its visit.
	 */
	VEC(u32) entries;
	VEC(u16) cycles;
	VEC(struct visit) visits;

	struct hashmap ticks; /* the sum of the ticks' periods, by place */
	size_t nr_ticks;
	VEC(struct site) sites; /* sorted by place */
	struct site_span {
		u32 first, nr;
	} * site_spans; /* for each range, its sites */

	VEC(struct batch_rate) rates;
};

#define trace__for_each_visit(batch, trace, visit)                           \
	for (struct visit *visit = (batch)->visits.v + (trace)->first_visit, \
			  *visit##_end = visit + (trace)->nr_visits;         \
	     visit < visit##_end; visit++)

/* Declares @site, a pointer to each site in the range that has the index @range. */
#define range__for_each_site(batch, range, site)                                      \
	for (struct site *site = (batch)->sites.v + (batch)->site_spans[range].first, \
			 *site##_end = site + (batch)->site_spans[range].nr;          \
	     site < site##_end; site++)

static inline u32 trace__range_at(const struct trace *trace, const struct batch *batch, u32 depth)
{
	return batch->visits.v[batch->entries.v[trace->first + depth]].range;
}

/* Return the time of the whole path, with the stalls that have been found so far. */
static inline double trace__stalled_cycles(const struct trace *trace, const struct batch *batch)
{
	double cycles = 0;

	trace__for_each_visit(batch, trace, visit)
		cycles += visit->cycles * (1 + batch->stalls[visit->range]);
	return cycles;
}

/* Fill in ->visits, once no trace will be split. */
void batch__list_visits(struct batch *batch);
/* Fill in ->sites and ->site_spans. */
void batch__list_sites(struct batch *batch);
/* Set the sums of each site to 0. */
void batch__clear_sites(struct batch *batch);

/* Correct the periods of the traces, as phases.c says. This may split some, and lists the visits. */
void batch__weigh_phases(struct batch *batch);
/* Set the ->cycles, ->reach and ->lead of each trace, and the ->executions of each visit. */
void batch__find_barriers(struct batch *batch);
/* Fill in ->stalls, which must be zeros so far. */
void batch__find_stalls(struct batch *batch);
/* Correct ->stalls for the code between barriers, and call batch__find_barriers() again. */
void batch__even_out(struct batch *batch);
/* Set the ->scale of each trace, which must be 1 so far. */
void batch__fit_rates(struct batch *batch);
/* Set the ->in_half of each trace, once the weights are final. */
void batch__choose_halves(struct batch *batch);

#endif
