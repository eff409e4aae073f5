// SPDX-License-Identifier: GPL-2.0
#include "util/report/listing.h"

#define CONTEXT_LINES 2

struct source_place source_place__at(u32 offset, unsigned int first_line)
{
	struct source_place place = { .offset = offset };
	long line = (long)first_line + (s16)offset;
	bool near = offset < FAR_OFFSET;

	/* Only the first line tells line 0 from a line above the function, such as a macro's. */
	if (first_line)
		near = (u16)line && line > 0 && abs((s16)offset) < FAR_OFFSET;
	if (offset >= PROBE_OFFSET(0)) {
		place.offset -= PROBE_OFFSET(0);
		snprintf(place.label, sizeof(place.label), "probe %u", place.offset);
	} else if (!near) {
		snprintf(place.label, sizeof(place.label), "no line");
	} else if (first_line) {
		place.line = line;
		snprintf(place.label, sizeof(place.label), "%u", place.line);
	} else {
		snprintf(place.label, sizeof(place.label), "+%u", offset);
	}
	return place;
}

/* The function's offsets to show, as a set, with @context lines around @offset. */
static void want(struct hashmap *offsets, u32 offset, int context)
{
	for (int i = -context; i <= context; i++)
		if (!i || (offset < FAR_OFFSET && (int)offset + i >= 0))
			hashmap__get(offsets, offset + i, 0);
}

/* Each offset's value is one more than the position of the first call that is inlined there. */
static void choose_offsets(struct hashmap *offsets, const struct profile_func *flat, int context)
{
	if (context)
		want(offsets, 0, 0);
	vec__for_each(&flat->lines, line)
		if ((*line)->count || (*line)->targets.nr)
			want(offsets, (*line)->loc.offset, context);
	for (size_t i = flat->inlined.nr; i--;) {
		const struct profile_func *callee = flat->inlined.v[i];

		if (!callee->total)
			continue;
		want(offsets, callee->loc.offset, context);
		hashmap__find(offsets, callee->loc.offset, 0)->val = i + 1;
	}
}

/* Places with no line come last. */
static int compare_rows(const void *left, const void *right)
{
	const struct listing_row *a = left, *b = right;
	int order = compare(a->place.line - 1, b->place.line - 1);

	return order ?: compare(a->place.offset, b->place.offset);
}

static const char *find_caveat(const struct report *report, const struct report_func *func,
			       const struct source_file *source)
{
	if (report->format == PROFILE_PPROF)
		return source && source->lines.nr ?
			       NULL :
			       "the source file cannot be read; try --source-dir";
	if (!report->builds.nr)
		return "add --binary or --symbols to see the source";
	if (!func_fit__is_present(&func->fit))
		return "the binary has no such function";
	if (report->profile.probes && func->fit.state != FIT_GOOD)
		return "the function has changed, so the lines of its probes are unknown";
	if (!binary__has_debuginfo(func->build->binary, NULL))
		return "the binary has no debug information";
	if (!source)
		return "no one source: several functions may have this name, and these are their sums";
	if (!source->lines.nr)
		return "the source file cannot be read; try --source-dir";
	if (func->fit.state != FIT_GOOD)
		return "the function has changed, so counts may stand beside the wrong lines";
	if (source->modified > func->build->built.tv_sec)
		return "the source file is newer than the binary";
	return NULL;
}

void listing__init(struct listing *listing, struct report *report, const struct report_func *func)
{
	const struct profile_func *flat = func->flat;
	const struct source_file *source = NULL;
	struct hashmap offsets = {};

	*listing = (struct listing){};
	if (func->path)
		source = source_files__get(&report->sources, func->path);
	listing->caveat = find_caveat(report, func, source);
	choose_offsets(&offsets, flat, source && source->lines.nr ? CONTEXT_LINES : 0);
	hashmap__for_each(&offsets, entry) {
		struct profile_loc loc = { .offset = entry->a };
		struct listing_row row = { .place = source_place__at(loc.offset, func->first_line),
					   .line = profile__find_line(&report->flat, flat, loc) };

		row.text = source_file__line(source, row.place.line);
		if (entry->val)
			row.inlined = flat->inlined.v + entry->val - 1;
		while (row.inlined && entry->val + row.nr_inlined <= flat->inlined.nr &&
		       row.inlined[row.nr_inlined]->loc.offset == loc.offset)
			row.nr_inlined++;
		if (row.text || row.line || row.inlined)
			vec__push(&listing->rows, row);
	}
	vec__sort(&listing->rows, compare_rows);
	hashmap__exit(&offsets);
}

void listing__exit(struct listing *listing)
{
	vec__exit(&listing->rows);
}
