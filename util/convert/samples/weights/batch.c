// SPDX-License-Identifier: GPL-2.0
/* This adds a batch's entries up by trace and range, and its ticks by instruction. */
#include "util/convert/samples/weights/batch.h"

void batch__list_visits(struct batch *batch)
{
	/* For each range, the number of visits up to and including its latest. */
	u32 *latest = xcalloc(batch->nr_ranges, sizeof(*latest));

	vec__for_each(&batch->traces, trace) {
		u32 *entries = batch->entries.v + trace->first, first = batch->visits.nr,
		    nr = first;
		const u16 *cycles = batch->cycles.v + trace->first;

		vec__reserve(&batch->visits, trace->nr);
		for (u32 at = 0; at < trace->nr; at++) {
			u32 range = entries[at];
			struct visit *visit;

			if (latest[range] <= first) {
				batch->visits.v[nr++] = (struct visit){ .range = range };
				latest[range] = nr;
			}
			entries[at] = latest[range] - 1;
			visit = &batch->visits.v[entries[at]];
			visit->count++;
			visit->depths += at;
			visit->max_depth = at;
			visit->cycles += cycles[at];
		}
		trace->first_visit = first;
		trace->nr_visits = nr - first;
		batch->visits.nr = nr;
	}
	free(latest);
}

static int by_place(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return compare(a->place, b->place);
}

void batch__list_sites(struct batch *batch)
{
	double periods = 0;

	vec__reserve(&batch->sites, batch->ticks.nr);
	hashmap__for_each(&batch->ticks, tick)
		periods += tick->val;
	hashmap__for_each(&batch->ticks, tick)
		vec__push(&batch->sites,
			  { .place = tick->a, .ticks = tick->val / periods * batch->nr_ticks });
	vec__sort(&batch->sites, by_place);

	batch->site_spans = xcalloc(batch->nr_ranges, sizeof(*batch->site_spans));
	for (size_t i = 0; i < batch->nr_ranges; i++) {
		const struct run *range = &batch->ranges[i];
		struct site_span *span = &batch->site_spans[i];

		span->first = vec__count_below(&batch->sites, place, range->start ?: UINT64_MAX);
		while (span->first + span->nr < batch->sites.nr &&
		       batch->sites.v[span->first + span->nr].place <= range->from)
			span->nr++;
	}
}

void batch__clear_sites(struct batch *batch)
{
	vec__for_each(&batch->sites, site)
		*site = (struct site){ .place = site->place, .ticks = site->ticks };
}
