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
 * Below, a "range" is an element of struct runs, and a "trace" is one run of look-ahead.
 */

#include <math.h>
#include "util/convert/samples/runs.h"

/* A trace with fewer branches than this is taken to cover at least this many cycles. */
#define TRACE_FEW_BRANCHES 128
#define TRACE_LEAST_REACH 1500
/* A tight loop around a barrier has fewer branches than this. */
#define TIGHT_LOOP_BRANCHES 16

struct trace {
	u32 first, nr; /* its entries in the batch */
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

struct batch_tick {
	u64 place;
	double period;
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
	/* For each branch entry, the index of its range and its estimated cycles. */
	VEC(u32) entries;
	VEC(u16) cycles;
	VEC(struct batch_tick) ticks;
	VEC(struct batch_rate) rates;
};

/*
 * A walk along a trace. Each entry stands for ->weight executions of ->range, and is reached
 * ->elapsed cycles after the trace's start.
 */
struct trace_walk {
	u32 at, range;
	double elapsed, cycles, weight;
	double least_weight; /* that of the entries with no barrier within reach before them */
};

static inline bool trace_walk__next(struct trace_walk *walk, const struct batch *batch,
				    const struct trace *trace)
{
	double window;

	if (walk->at == trace->nr)
		return false;
	walk->range = batch->entries.v[trace->first + walk->at];
	walk->elapsed += walk->cycles;
	walk->cycles = batch->cycles.v[trace->first + walk->at++] *
		       (1 + batch->stalls[walk->range]);
	window = trace->lead + walk->elapsed;
	walk->weight = window < trace->reach ? trace->period * trace->scale / window :
					       walk->least_weight;
	return true;
}

/* Declares @walk, which is at each entry of @trace in turn. */
#define trace__for_each_entry(batch, trace, walk)                                          \
	for (struct trace_walk walk = { .least_weight = (trace)->period * (trace)->scale / \
							(trace)->reach };                  \
	     trace_walk__next(&walk, batch, trace);)

/* Correct the periods of the traces, as phases.c says. This may split some. */
void batch__weigh_phases(struct batch *batch);
/* Set the ->cycles, ->reach and ->lead of each trace. */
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
