// SPDX-License-Identifier: GPL-2.0
#include "util/profile/overlap.h"

/* Not profile_func__sum(), which stops at 2^64. */
static double sum_counts(const struct profile_func *func)
{
	double sum = 0;

	vec__for_each(&func->lines, line)
		sum += (*line)->count;
	vec__for_each(&func->inlined, callee)
		sum += sum_counts(*callee);
	return sum;
}

/* The result is used as a divisor, so it is never 0. */
static double total_count(const struct profile *profile)
{
	double sum = 0;

	vec__for_each(&profile->funcs, func)
		sum += sum_counts(*func);
	return fmax(sum, 1);
}

/* @counterpart is the same function as @func in @other, whose counts times @scale are on @func's scale. */
static double common_count(const struct profile_func *func, const struct profile *other,
			   const struct profile_func *counterpart, double scale)
{
	double sum = 0;

	if (!counterpart)
		return 0;
	vec__for_each(&func->lines, line) {
		const struct profile_line *same = profile__find_line(other, counterpart,
								     (*line)->loc);

		if (same)
			sum += fmin((*line)->count, same->count * scale);
	}
	vec__for_each(&func->inlined, callee)
		sum += common_count(*callee, other,
				    profile__find_counterpart(other, counterpart, *callee), scale);
	return sum;
}

static int compare_differences(const void *left, const void *right)
{
	const struct overlap_func *a = left, *b = right;
	int order = compare(overlap_func__difference(b), overlap_func__difference(a));

	return order ?: profile_name__compare(a->name, b->name);
}

void overlap__init(struct overlap *overlap, const struct profile *a, const struct profile *b)
{
	double total_a = total_count(a), total_b = total_count(b), common = 0;

	*overlap = (struct overlap){ { a, b }, .totals = { total_a, total_b } };
	vec__reserve(&overlap->funcs, a->funcs.nr + b->funcs.nr);
	vec__for_each(&a->funcs, func) {
		const struct profile_func *counterpart = profile__find_counterpart(b, NULL, *func);
		double count = common_count(*func, b, counterpart, total_a / total_b);
		struct overlap_func item = {
			.name = (*func)->name,
			.in = { *func, counterpart },
			.share = { sum_counts(*func) / total_a,
				   counterpart ? sum_counts(counterpart) / total_b : 0 },
			.common = count / total_a,
		};

		common += count;
		if (item.share[0] > 0 || item.share[1] > 0)
			overlap->funcs.v[overlap->funcs.nr++] = item;
	}
	vec__for_each(&b->funcs, func) {
		struct overlap_func item = { .name = (*func)->name,
					     .in = { NULL, *func },
					     .share = { 0, sum_counts(*func) / total_b } };

		if (item.share[1] > 0 && !profile__find_counterpart(a, NULL, *func))
			overlap->funcs.v[overlap->funcs.nr++] = item;
	}
	overlap->common = common / total_a;
	vec__sort(&overlap->funcs, compare_differences);
}

/* Add the lines of @func, which is of profile @side. Side 1 adds only those that side 0 lacks. */
static void add_lines(const struct overlap *overlap, int side, const struct profile_func *func,
		      const struct profile_func *counterpart, overlap_lines *lines)
{
	const struct profile *other = overlap->profiles[!side];

	if (!func)
		return;
	vec__for_each(&func->lines, line) {
		const struct profile_line *same =
			counterpart ? profile__find_line(other, counterpart, (*line)->loc) : NULL;
		struct overlap_line item = { func, (*line)->loc, .position = lines->nr };

		item.share[side] = (*line)->count / overlap->totals[side];
		item.share[!side] = same ? same->count / overlap->totals[!side] : 0;
		if (!(side && same) && item.share[0] != item.share[1])
			vec__push(lines, item);
	}
	vec__for_each(&func->inlined, callee)
		add_lines(overlap, side, *callee,
			  counterpart ? profile__find_counterpart(other, counterpart, *callee) :
					NULL,
			  lines);
}

static int compare_lines(const void *left, const void *right)
{
	const struct overlap_line *a = left, *b = right;
	int order = compare(overlap_line__difference(b), overlap_line__difference(a));

	return order ?: compare(a->position, b->position);
}

void overlap__list_lines(const struct overlap *overlap, const struct overlap_func *func,
			 overlap_lines *lines)
{
	lines->nr = 0;
	for (int side = 0; side < 2; side++)
		add_lines(overlap, side, func->in[side], func->in[!side], lines);
	vec__sort(lines, compare_lines);
}

void overlap__exit(struct overlap *overlap)
{
	vec__exit(&overlap->funcs);
}
