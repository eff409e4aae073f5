// SPDX-License-Identifier: GPL-2.0
/*
 * The verdict compares two halves of the runs. A program has few phases, so one way of halving can
 * agree far better than another by luck alone. This tries several, and keeps one of the worse.
 */
#include "util/base/hashmap.h"
#include "util/convert/samples/weights/batch.h"

#define SPLITS 16
/* Of the splits, sorted from the best to the worst, this one is kept. */
#define KEPT_SPLIT 12

/* A range's count, and the part of it in the first half of each split. */
struct range_halves {
	float count, halves[SPLITS];
};

struct split {
	double disagreement;
	int number;
};

/* Neighbours in time go to different halves, so that each half covers all of the recording. */
static bool batch__is_in_half(const struct batch *batch, const struct trace *trace, int split)
{
	size_t index = trace - batch->traces.v;

	return (hash_pair(index / 2, split) >> 32 ^ index) & 1;
}

static double disagreement(const struct range_halves *ranges, size_t nr, int split)
{
	double first = 0, second = 0, overlap = 0;

	for (size_t i = 0; i < nr; i++) {
		first += ranges[i].halves[split];
		second += ranges[i].count - ranges[i].halves[split];
	}
	for (size_t i = 0; first > 0 && second > 0 && i < nr; i++)
		overlap += fmin(ranges[i].halves[split] / first,
				(ranges[i].count - ranges[i].halves[split]) / second);
	return 1 - overlap;
}

static int best_first(const void *left, const void *right)
{
	const struct split *a = left, *b = right;

	return compare(a->disagreement, b->disagreement) ?: compare(a->number, b->number);
}

void batch__choose_halves(struct batch *batch)
{
	struct range_halves *ranges = xcalloc(batch->nr_ranges, sizeof(*ranges));
	struct split splits[SPLITS];

	vec__for_each(&batch->traces, trace) {
		float in_half[SPLITS];

		for (int i = 0; i < SPLITS; i++)
			in_half[i] = batch__is_in_half(batch, trace, i);
		trace__for_each_entry(batch, trace, walk) {
			struct range_halves *range = &ranges[walk.range];
			float weight = walk.weight;

			range->count += weight;
			for (int i = 0; i < SPLITS; i++)
				range->halves[i] += in_half[i] * weight;
		}
	}
	for (int i = 0; i < SPLITS; i++)
		splits[i] = (struct split){ disagreement(ranges, batch->nr_ranges, i), i };
	qsort(splits, SPLITS, sizeof(*splits), best_first);
	vec__for_each(&batch->traces, trace)
		trace->in_half = batch__is_in_half(batch, trace, splits[KEPT_SPLIT].number);
	free(ranges);
}
