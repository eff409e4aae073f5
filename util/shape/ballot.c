// SPDX-License-Identifier: GPL-2.0
#include "util/shape/ballot.h"

/* A line is mixed if over a quarter of its code ran less than an eighth as often as the line. */
#define COLD_SHARE 4
#define COLD_RATIO 8
#define MEAN_PART 4

static int compare_copies(const struct vote *x, const struct vote *y)
{
	return compare(x->line, y->line) ?: compare(x->copy, y->copy);
}

static int compare_votes(const void *a, const void *b)
{
	const struct vote *x = a, *y = b;

	return compare_copies(x, y) ?: compare(y->mark, x->mark) ?: compare(x->column, y->column);
}

/*
 * Marks, which sort first, overrule instructions, which the compiler moves between blocks. The
 * largest vote wins, unless the arrivals at one statement add up to more: that is how a test
 * that was copied in front of its loop, or into several paths, gets its whole count.
 */
static u64 count_copy(const struct vote *first, const struct vote *end)
{
	u64 result = 0, arrivals = 0;

	for (const struct vote *vote = first; vote < end && vote->mark == first->mark; vote++) {
		if (vote > first && vote[-1].column != vote->column)
			arrivals = 0;
		if (vote->arrival)
			arrivals = count__add(arrivals, vote->count);
		result = vote->count > result ? vote->count : result;
		result = arrivals > result ? arrivals : result;
	}
	return result;
}

/*
 * A macro can put a hot test and a rare branch on one line. Given the test's count for both,
 * the compiler takes the branch for certain. A count that is too low does less harm, as it finds
 * the test's from the blocks around. So such a line gets a part of the mean over its code.
 */
static u64 temper(const struct vote *first, const struct vote *end, u64 count)
{
	u64 bytes = 0, cold_bytes = 0, sum = 0;

	for (const struct vote *vote = first; vote < end; vote++) {
		bytes += vote->size;
		sum = count__add(sum, count__mul(vote->size, vote->count));
		if (count__mul(vote->count, COLD_RATIO) < count)
			cold_bytes += vote->size;
	}
	if (!bytes || cold_bytes * COLD_SHARE <= bytes || sum / bytes > count)
		return count;
	return sum / bytes / MEAN_PART ?: 1;
}

void ballot__count(struct ballot *ballot)
{
	vec__sort(ballot, compare_votes);
	for (size_t first = 0, end = 0; first < ballot->nr; first = end) {
		struct profile_line *line = ballot->v[first].line;
		u64 count;

		while (end < ballot->nr && !compare_copies(&ballot->v[first], &ballot->v[end]))
			end++;
		count = count_copy(&ballot->v[first], &ballot->v[end]);
		if (ballot->whole_lines)
			count = temper(&ballot->v[first], &ballot->v[end], count);
		line->count = count__add(line->count, count);
	}
	ballot->nr = 0;
}
