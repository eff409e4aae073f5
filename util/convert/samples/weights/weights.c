// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/convert/samples/weights/batch.h"
#include "util/convert/samples/weights/legacy.h"
#include "util/convert/samples/weights/predictor.h"

/* This is in the recorder's cycles, of which a recent CPU gets through about three in each of its own. */
#define MISPREDICT_CYCLES 80
/* A batch ends when it has this many branch entries, or this many runs, ticks and rates. */
#define BATCH_ENTRIES (8 << 20)
#define BATCH_SAMPLES (1 << 18)

struct run_weights {
	struct legacy_weights *legacy; /* If this is set, the rest is not used. */
	struct predictor predictor;
	struct batch batch;
	bool may_go_on; /* The last run may have another part. */
};

struct run_weights *run_weights__new(bool legacy)
{
	struct run_weights *weights = xcalloc(1, sizeof(*weights));

	if (legacy)
		weights->legacy = legacy_weights__new();
	return weights;
}

static void batch__exit(struct batch *batch)
{
	free(batch->stalls);
	vec__exit(&batch->traces);
	vec__exit(&batch->entries);
	vec__exit(&batch->cycles);
	vec__exit(&batch->visits);
	hashmap__exit(&batch->ticks);
	vec__exit(&batch->sites);
	free(batch->site_spans);
	vec__exit(&batch->rates);
	*batch = (struct batch){};
}

void run_weights__delete(struct run_weights *weights)
{
	if (!weights)
		return;
	legacy_weights__delete(weights->legacy);
	batch__exit(&weights->batch);
	free(weights);
}

/* Add the counts of the batch to @runs, and empty it. */
static void batch__flush(struct batch *batch, struct runs *runs)
{
	batch->ranges = runs->list.v;
	batch->nr_ranges = runs->list.nr;
	batch->stalls = xcalloc(batch->nr_ranges, sizeof(*batch->stalls));
	batch__list_sites(batch);
	batch__weigh_phases(batch);
	batch__find_stalls(batch);
	batch__find_barriers(batch);
	batch__even_out(batch);
	batch__fit_rates(batch);
	batch__choose_halves(batch);

	vec__for_each(&batch->traces, trace) {
		trace__for_each_visit(batch, trace, visit) {
			double count = visit->executions * trace->scale;

			runs->list.v[visit->range].count += count;
			runs->list.v[visit->range].half += trace->in_half ? count : 0;
		}
	}
	batch__exit(batch);
}

void run_weights__add(struct run_weights *weights, struct runs *runs, const struct sample *sample,
		      const u32 *positions, bool in_half)
{
	const struct branch_entry *entry = sample->branches + sample->nr_branches;
	struct batch *batch = &weights->batch;
	struct trace *trace;
	bool is_foreseen;

	if (weights->legacy) {
		legacy_weights__add(weights->legacy, runs, sample, positions, in_half);
		return;
	}
	if (!weights->may_go_on || sample->time != batch->traces.v[batch->traces.nr - 1].time) {
		if (batch->entries.nr >= BATCH_ENTRIES ||
		    batch->traces.nr + batch->nr_ticks + batch->rates.nr >= BATCH_SAMPLES)
			batch__flush(batch, runs);
		vec__push(&batch->traces,
			  { .first = batch->entries.nr, .time = sample->time, .scale = 1 });
	}
	trace = &batch->traces.v[batch->traces.nr - 1];
	trace->predicted = BRANCH_PREDICTED(sample->branches[0].flags);
	/* Our predictor needs many runs to learn a loop from such short ones. */
	is_foreseen = trace->predicted && sample->nr_branches < TIGHT_LOOP_BRANCHES;
	vec__reserve(&batch->entries, sample->nr_branches);
	vec__reserve(&batch->cycles, sample->nr_branches);
	for (; entry-- > sample->branches; positions++) {
		u32 cycles = BRANCH_CYCLES(entry->flags) ?: 1;
		const struct run *range;

		if (*positions == RUN_WEIGHTS_NONE)
			continue;
		/* Places, unlike addresses, are the same in every process. */
		range = &runs->list.v[*positions];
		if (!predictor__take(&weights->predictor, trace->nr++,
				     range->from * 31 + range->to) &&
		    !is_foreseen)
			cycles = min_t(u32, cycles + MISPREDICT_CYCLES, UINT16_MAX);
		batch->entries.v[batch->entries.nr++] = *positions;
		batch->cycles.v[batch->cycles.nr++] = cycles;
	}
	trace->period += sample->period ?: 1;
	trace->blocked = BRANCH_ABORTED(sample->branches[0].flags);
	trace->stands_in = BRANCH_IN_TX(sample->branches[0].flags);
	weights->may_go_on = sample->nr_branches >= RUN_LEAST_PART && trace->nr < RUN_MAX_DEPTH;
}

void run_weights__add_tick(struct run_weights *weights, u64 place, u64 period)
{
	if (weights->legacy || weights->batch.nr_ticks >= BATCH_SAMPLES)
		return;
	hashmap__add(&weights->batch.ticks, place, 0, period ?: 1);
	weights->batch.nr_ticks++;
}

void run_weights__add_rate(struct run_weights *weights, u64 place, u64 time, u64 rate)
{
	if (!weights->legacy && weights->batch.rates.nr < BATCH_SAMPLES)
		vec__push(&weights->batch.rates, { place, time, rate });
}

double run_weights__apply(struct run_weights *weights, struct runs *runs)
{
	double total = 0;

	if (weights->legacy)
		legacy_weights__apply(weights->legacy, runs);
	else
		batch__flush(&weights->batch, runs);
	vec__for_each(&runs->list, run)
		total += run__is_address(run) ? 0 : run->count;
	return total;
}
