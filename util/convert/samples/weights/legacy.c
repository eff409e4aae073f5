// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <linux/kernel.h>
#include "util/convert/samples/weights/legacy.h"

/* For a branch that the last few did not foretell. */
#define MISPREDICT_CYCLES 8
#define PREDICTOR_BITS 14
/* Each branch shifts this many bits of the history out, which makes it eight branches long. */
#define HISTORY_SHIFT 8

/* Where the entries have no cycles, these stand in. */
#define BYTES_PER_CYCLE 12.0
#define BRANCH_CYCLES_GUESS 3.3
#define MISPREDICT_CYCLES_GUESS 40
#define MAX_RANGE_BYTES 4096

/* A short run that met a barrier is weighted as the start of one with this many branches. */
#define BLOCKED_DEPTH 256
/* A run that covers less time than this would give a handful of branches a whole period's weight. */
#define LEAST_CYCLES 1500
/* When this many runs have seen a range, its mean depth gets half of the weight. */
#define HALF_TRUST_RUNS 2.0

/* The sums over the runs that went through one range. */
struct sightings {
	double count, half; /* These add up the weights of the runs. */
	/* These add up branches per period: of all runs, of the blocked ones, and times the depth. */
	double rate, blocked_rate, depth_rate;
	u32 runs, last_run;
};

struct legacy_weights {
	u16 predictor[1 << PREDICTOR_BITS]; /* the branch that is expected after each history */
	VEC(struct sightings) sightings;
	u32 nr_runs;

	/* The run whose parts are being read. */
	VEC(u32) positions;
	double period, cycles;
	u64 time, history;
	bool blocked, in_half, may_go_on;
};

static void legacy_weights__end_run(struct legacy_weights *weights)
{
	size_t nr = weights->positions.nr;
	double rate, weight;

	if (!nr)
		return;
	rate = weights->period * nr / fmax(weights->cycles, nr);
	weight = rate / (weights->blocked ? max(nr, (size_t)BLOCKED_DEPTH) : nr);
	weight = fmin(weight, weights->period / LEAST_CYCLES);
	weights->nr_runs++;
	for (size_t i = 0; i < nr; i++) {
		struct sightings *seen;

		if (weights->positions.v[i] == RUN_WEIGHTS_NONE)
			continue;
		seen = &weights->sightings.v[weights->positions.v[i]];
		seen->count += weight;
		seen->half += weights->in_half ? weight : 0;
		/* The first entry ends no whole range. */
		if (!i)
			continue;
		seen->rate += rate;
		seen->blocked_rate += weights->blocked ? rate : 0;
		seen->depth_rate += rate * (i - 0.5);
		seen->runs += seen->last_run != weights->nr_runs;
		seen->last_run = weights->nr_runs;
	}
	weights->positions.nr = 0;
	weights->period = weights->cycles = weights->history = 0;
}

static double legacy_weights__cycles(struct legacy_weights *weights, const struct sample *sample)
{
	const struct branch_entry *entry = sample->branches + sample->nr_branches;
	u64 cycles = 0, bytes = 0, mispredicts = 0, history = weights->history, start = 0;

	while (entry-- > sample->branches) {
		u16 *expected = &weights->predictor[history * 0x9e3779b97f4a7c15ULL >>
						    (64 - PREDICTOR_BITS)];
		u16 branch = entry->from * 31 + entry->to;

		mispredicts += *expected != branch;
		*expected = branch;
		history = history << HISTORY_SHIFT ^ branch;
		cycles += BRANCH_CYCLES(entry->flags);
		bytes += entry->from - start < MAX_RANGE_BYTES ? entry->from - start : 0;
		start = entry->to;
	}
	weights->history = history;
	if (cycles)
		return cycles + mispredicts * MISPREDICT_CYCLES;
	return bytes / BYTES_PER_CYCLE + sample->nr_branches * BRANCH_CYCLES_GUESS +
	       mispredicts * MISPREDICT_CYCLES_GUESS;
}

struct legacy_weights *legacy_weights__new(void)
{
	return xcalloc(1, sizeof(struct legacy_weights));
}

void legacy_weights__add(struct legacy_weights *weights, const struct runs *runs,
			 const struct sample *sample, const u32 *positions, bool in_half)
{
	if (!weights->may_go_on || sample->time != weights->time)
		legacy_weights__end_run(weights);
	while (weights->sightings.nr < runs->list.nr)
		vec__add(&weights->sightings);
	vec__append(&weights->positions, positions, sample->nr_branches);
	weights->period += sample->period ?: 1;
	weights->cycles += legacy_weights__cycles(weights, sample);
	weights->time = sample->time;
	weights->in_half = in_half;
	weights->blocked = BRANCH_ABORTED(sample->branches[0].flags);
	weights->may_go_on = sample->nr_branches >= RUN_LEAST_PART &&
			     weights->positions.nr < RUN_MAX_DEPTH;
}

/* The more of its runs met a barrier, the more a range's count comes from its mean depth. */
static double sightings__count(const struct sightings *seen)
{
	double by_depth, trust;

	if (!seen->blocked_rate)
		return seen->count;
	by_depth = seen->rate * seen->rate / (2 * seen->depth_rate);
	trust = seen->blocked_rate / seen->rate * seen->runs / (seen->runs + HALF_TRUST_RUNS);
	return seen->count * pow(by_depth / seen->count, trust);
}

void legacy_weights__apply(struct legacy_weights *weights, struct runs *runs)
{
	legacy_weights__end_run(weights);
	vec__for_each(&weights->sightings, seen) {
		struct run *run = &runs->list.v[seen - weights->sightings.v];

		run->count = sightings__count(seen);
		run->half = seen->half * run->count / seen->count;
	}
}

void legacy_weights__delete(struct legacy_weights *weights)
{
	if (!weights)
		return;
	vec__exit(&weights->sightings);
	vec__exit(&weights->positions);
	free(weights);
}
