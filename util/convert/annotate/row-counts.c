// SPDX-License-Identifier: GPL-2.0
#include "util/convert/annotate/row-counts.h"

/* A line is mixed if over a quarter of its code is cold. */
#define COLD_SHARE 4

static int compare_copies(const struct row_count *x, const struct row_count *y)
{
	return compare(x->line, y->line) ?: compare(x->copy, y->copy);
}

static int compare_rows(const void *a, const void *b)
{
	const struct row_count *x = a, *y = b;

	if (compare_copies(x, y))
		return compare_copies(x, y);
	return compare(y->marker, x->marker) ?: compare(x->column, y->column);
}

/*
 * The count of one copy of a line. Statement markers, which sort first, overrule instructions,
 * which the compiler moves between blocks. The result is the largest count, unless the separate
 * rows of one statement add up to more. That is how a test that was copied in front of its
 * loop, or into several paths, gets its whole count.
 */
static u64 count_copy(const struct row_count *start, const struct row_count *end)
{
	u64 result = 0, sum = 0;

	for (const struct row_count *row = start; row < end && row->marker == start->marker;
	     row++) {
		if (row > start && row[-1].column != row->column)
			sum = 0;
		if (row->separate)
			sum = count__add(sum, row->count);
		result = row->count > result ? row->count : result;
		result = sum > result ? sum : result;
	}
	return result;
}

/* A macro can put a hot test and a rare branch on one line. @count is that of the line. */
static bool is_mixed(const struct row_count *start, const struct row_count *end, u64 count)
{
	u64 bytes = 0, cold_bytes = 0;

	for (const struct row_count *row = start; row < end; row++) {
		bytes += row->size;
		if (count__mul(row->count, PROFILE_COLD_RATIO) < count)
			cold_bytes += row->size;
	}
	return cold_bytes * COLD_SHARE > bytes;
}

void row_counts__add_to_lines(struct row_counts *rows)
{
	vec__sort(rows, compare_rows);
	for (size_t start = 0, end = 0; start < rows->nr; start = end) {
		struct profile_line *line = rows->v[start].line;
		u64 count;

		while (end < rows->nr && !compare_copies(&rows->v[start], &rows->v[end]))
			end++;
		count = count_copy(&rows->v[start], &rows->v[end]);
		line->is_mixed |= is_mixed(&rows->v[start], &rows->v[end], count);
		line->count = count__add(line->count, count);
	}
	rows->nr = 0;
}
