// SPDX-License-Identifier: GPL-2.0
#include "util/convert/samples/runs.h"

#define MIN_BITS 6
#define SLOTS_PER_RUN 8

static u32 *runs__probe(const struct runs *runs, u64 start, u64 from, u64 to)
{
	size_t i = runs__slot(runs, start, from, to), mask = ((size_t)1 << runs->bits) - 1;

	for (; runs->slots[i]; i = (i + 1) & mask) {
		const struct run *run = &runs->list.v[runs->slots[i] - 1];

		if (run->start == start && run->from == from && run->to == to)
			break;
	}
	return &runs->slots[i];
}

static void runs__grow(struct runs *runs)
{
	runs->bits = runs->slots ? runs->bits + 1 : MIN_BITS;
	free(runs->slots);
	runs->slots = xcalloc((size_t)1 << runs->bits, sizeof(*runs->slots));
	vec__for_each(&runs->list, run)
		*runs__probe(runs, run->start, run->from, run->to) = run - runs->list.v + 1;
}

struct run *runs__get_slow(struct runs *runs, u64 start, u64 from, u64 to, u64 time)
{
	u32 *slot;

	if (!runs->slots || runs->list.nr * SLOTS_PER_RUN >> runs->bits)
		runs__grow(runs);
	slot = runs__probe(runs, start, from, to);
	if (!*slot) {
		vec__push(&runs->list, { start, from, to, .first_time = time });
		*slot = runs->list.nr;
	}
	return &runs->list.v[*slot - 1];
}

void runs__add(struct runs *runs, const struct run *run)
{
	struct run *sum = runs__get(runs, run->start, run->from, run->to, run->first_time);

	sum->count += run->count;
	sum->half += run->half;
	sum->mispredicts += run->mispredicts;
	if (run->first_time < sum->first_time)
		sum->first_time = run->first_time;
}

void runs__exit(struct runs *runs)
{
	vec__exit(&runs->list);
	free(runs->slots);
	runs->slots = NULL;
}
