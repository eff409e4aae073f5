// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <linux/kernel.h>
#include "util/convert/infer/blind.h"
#include "util/convert/infer/infer.h"

/* A function is a blind spot if its missed ticks are most of its own, or this share of all. */
#define HOT_SHARE 0.01
/* And they must be so many that, at the rate of the other code, this many runs started there. */
#define FEWEST_STARTS 5
#define NAMED_FUNCTIONS 3
#define BYTES_PER_INSN 4.0

/* The ticks in one function: @nr spans from @first. */
struct ticked {
	const struct elf_symbol *function;
	const struct span *first;
	size_t nr;
	u64 ticks, missed;
};

struct survey {
	VEC(struct ticked) functions;
	u64 ticks, missed, runs;
};

static void survey__take(struct survey *survey, const struct counts *counts,
			 const struct counts *ticks, const struct binary *binary)
{
	struct ticked *last = NULL;

	vec__for_each(&ticks->spans, span) {
		const struct elf_symbol *function = binary__symbol_at(binary, span->start);
		u64 missed = counts__at(counts, span->start) ? 0 : span->count;

		if (!last || last->function != function) {
			last = vec__add(&survey->functions);
			*last = (struct ticked){ .function = function, .first = span };
		}
		last->nr++;
		last->ticks += span->count;
		last->missed += missed;
		survey->ticks += span->count;
		survey->missed += missed;
	}
}

/* Return the number of ticks in code that has counts, or 1 if there are none. */
static double survey__seen(const struct survey *survey)
{
	return fmax(survey->ticks - survey->missed, 1);
}

static bool survey__is_blind(const struct survey *survey, const struct ticked *ticked)
{
	double starts = ticked->missed * fmin(survey->runs / survey__seen(survey), 1);

	return ticked->function && starts >= FEWEST_STARTS &&
	       (ticked->missed * 2 > ticked->ticks || ticked->missed >= HOT_SHARE * survey->ticks);
}

/* Blind code is taken to run as many instructions for each tick as the rest does. */
static double survey__scale(const struct survey *survey, const struct counts *counts)
{
	double insns = 0;

	vec__for_each(&counts->spans, span)
		insns += span->count * ((span->end - span->start) / BYTES_PER_INSN);
	return fmax(insns / survey__seen(survey) / INFER_SCALE, 1.0 / INFER_SCALE);
}

static u64 scaled(u64 count, double scale)
{
	return fmax(round(count * scale), 1);
}

/* Add to @more the parts of @span that @counts has nothing for. */
static void add_gaps(struct counts *more, const struct counts *counts, struct span span)
{
	const struct span *known = counts__span_from(counts, span.start);
	const struct span *end = counts->spans.v + counts->spans.nr;

	for (; span.start < span.end; span.start = known++->end) {
		struct span gap = span;

		if (known < end)
			gap.end = min(gap.end, known->start);
		if (gap.start < gap.end)
			vec__push(&more->spans, gap);
		if (known == end)
			break;
	}
}

static int by_start(const void *left, const void *right)
{
	const u64 *a = left, *b = right;

	return compare(a[0], b[0]) ?: compare(a[1], b[1]);
}

/* Give the code that has no count in @counts that of @inferred, times @scale. */
static void fill_in(struct counts *counts, const struct counts *inferred, double scale)
{
	struct counts more = {};

	vec__for_each(&inferred->spans, span)
		add_gaps(&more, counts,
			 (struct span){ span->start, span->end, scaled(span->count, scale),
					span->first_time });
	vec__for_each(&inferred->branches, branch)
		if (!counts__at(counts, branch->from))
			vec__push(&more.branches,
				  { branch->from, branch->to, scaled(branch->count, scale), 0 });
	vec__for_each(&inferred->ranges, range)
		if (!counts__at(counts, range->start) && !counts__at(counts, range->last))
			vec__push(&more.ranges,
				  { range->start, range->last, scaled(range->count, scale) });

	vec__append(&counts->spans, more.spans.v, more.spans.nr);
	vec__append(&counts->ranges, more.ranges.v, more.ranges.nr);
	vec__append(&counts->branches, more.branches.v, more.branches.nr);
	vec__sort(&counts->spans, by_start);
	vec__sort(&counts->ranges, by_start);
	counts__sort_branches(counts);
	counts__exit(&more);
}

static int most_missed_first(const void *left, const void *right)
{
	const struct ticked *a = left, *b = right;

	return compare(b->missed, a->missed) ?: compare(a->first, b->first);
}

/* Set the shares and names, and put the ticks of the blind functions in @blind. */
static void survey__judge(struct survey *survey, struct blind_spots *spots, struct counts *blind)
{
	vec__for_each(&survey->functions, ticked) {
		spots->missed += (double)ticked->missed / survey->ticks;
		if (!survey__is_blind(survey, ticked))
			continue;
		spots->hot += (double)ticked->missed / survey->ticks;
		vec__append(&blind->spans, ticked->first, ticked->nr);
	}
	vec__sort(&survey->functions, most_missed_first);
	vec__for_each(&survey->functions, ticked)
		if (spots->names.nr < NAMED_FUNCTIONS && survey__is_blind(survey, ticked))
			texts__add(&spots->names, "%s", ticked->function->name);
}

void blind_spots__find(struct blind_spots *spots, struct counts *counts, const struct counts *ticks,
		       const struct binary *binary, u64 runs, bool fill)
{
	struct counts blind = { .kind = COUNTS_SAMPLED };
	struct survey survey = { .runs = runs };

	survey__take(&survey, counts, ticks, binary);
	survey__judge(&survey, spots, &blind);
	if (fill && blind.spans.nr)
		counts__infer(&blind, binary);
	spots->filled = blind.kind == COUNTS_INFERRED;
	if (spots->filled)
		fill_in(counts, &blind, survey__scale(&survey, counts));
	counts__exit(&blind);
	vec__exit(&survey.functions);
}

void blind_spots__exit(struct blind_spots *spots)
{
	texts__exit(&spots->names);
}
