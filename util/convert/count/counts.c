// SPDX-License-Identifier: GPL-2.0
#include "util/convert/count/counts.h"

const struct span *counts__span_from(const struct counts *counts, u64 addr)
{
	size_t low = 0, high = counts->spans.nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (counts->spans.v[middle].end <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? counts->spans.v + low : counts->spans.v;
}

u64 counts__at(const struct counts *counts, u64 addr)
{
	const struct span *span = counts__span_from(counts, addr);

	if (!span || span == counts->spans.v + counts->spans.nr || span->start > addr)
		return 0;
	return span->count;
}

static int by_ends(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(a->to, b->to);
}

void branches__sort(struct branches *branches)
{
	struct branch *list = branches->v;
	size_t nr = 0;

	vec__sort(branches, by_ends);
	vec__for_each(branches, branch) {
		if (!nr || by_ends(&list[nr - 1], branch)) {
			list[nr++] = *branch;
			continue;
		}
		list[nr - 1].count += branch->count;
		list[nr - 1].mispredicts += branch->mispredicts;
	}
	branches->nr = nr;
}

void counts__exit(struct counts *counts)
{
	vec__exit(&counts->spans);
	vec__exit(&counts->ranges);
	vec__exit(&counts->branches);
	vec__exit(&counts->retpolines);
}
