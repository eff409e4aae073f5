// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/profile/cutoffs.h"

const u32 summary_cutoffs[NR_SUMMARY_CUTOFFS] = {
	10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

static int largest_first(const void *a, const void *b)
{
	return compare(*(const u64 *)b, *(const u64 *)a);
}

void profile_summary__init(struct profile_summary *summary, const struct profile *profile)
{
	*summary = (struct profile_summary){};
	profile__for_each_func(profile, func) {
		if (!func->caller)
			summary->max_head = max(summary->max_head, func->head);
		vec__for_each(&func->lines, line) {
			vec__push(&summary->counts, (*line)->count);
			summary->total = count__add(summary->total, (*line)->count);
			summary->max_count = max(summary->max_count, (*line)->count);
		}
	}
	vec__sort(&summary->counts, largest_first);
}

void profile_summary__exit(struct profile_summary *summary)
{
	vec__exit(&summary->counts);
}

void profile_summary__cut(struct profile_summary *summary, u32 cutoff)
{
	u64 wanted = summary->total / SUMMARY_SCALE * cutoff +
		     summary->total % SUMMARY_SCALE * cutoff / SUMMARY_SCALE;

	if (!cutoff)
		summary->nr_hot = summary->hot_sum = summary->min_hot = 0;
	for (; summary->nr_hot < summary->counts.nr; summary->nr_hot++) {
		u64 count = summary->counts.v[summary->nr_hot];

		if (summary->hot_sum >= wanted && (!count || count != summary->min_hot))
			break;
		summary->min_hot = count;
		summary->hot_sum = count__add(summary->hot_sum, count);
	}
}
