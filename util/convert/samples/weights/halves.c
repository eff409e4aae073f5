// SPDX-License-Identifier: GPL-2.0
/*
 * The verdict compares two halves of the runs. A program has few phases, so one way of halving can
 * agree far better than another by luck alone. This tries several, and keeps one of the worse.
 */
#include <linux/kernel.h>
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

static void compare_halves(const struct range_halves *ranges, size_t nr, struct split *splits)
{
	double total = 0, firsts[SPLITS] = {}, overlaps[SPLITS] = {};

	for (const struct range_halves *range = ranges; range < ranges + nr; range++) {
		total += range->count;
		for (int i = 0; i < SPLITS; i++)
			firsts[i] += range->halves[i];
	}
	/* Each share is multiplied by the sums of both halves, which saves the divisions. */
	for (const struct range_halves *range = ranges; range < ranges + nr; range++)
		for (int i = 0; i < SPLITS; i++)
			overlaps[i] += min(range->halves[i] * (total - firsts[i]),
					   (range->count - range->halves[i]) * firsts[i]);
	for (int i = 0; i < SPLITS; i++) {
		double both = firsts[i] * (total - firsts[i]);

		splits[i] = (struct split){ both > 0 ? 1 - overlaps[i] / both : 1, i };
	}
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
		trace__for_each_visit(batch, trace, visit) {
			struct range_halves *range = &ranges[visit->range];
			float weight = visit->executions * trace->scale;

			range->count += weight;
			for (int i = 0; i < SPLITS; i++)
				range->halves[i] += in_half[i] * weight;
		}
	}
	compare_halves(ranges, batch->nr_ranges, splits);
	qsort(splits, SPLITS, sizeof(*splits), best_first);
	vec__for_each(&batch->traces, trace)
		trace->in_half = batch__is_in_half(batch, trace, splits[KEPT_SPLIT].number);
	free(ranges);
}
