// SPDX-License-Identifier: GPL-2.0
/* The report as JSON, alone or inside the page that draws it. */
#include <linux/kernel.h>
#include "util/report/demangle.h"
#include "util/report/listing.h"
#include "util/symbol/binary.h"

/* page.html, which ends inside the element that the data goes in. */
extern const char report_page[];

/* The page has the hottest functions, up to about this many lines with counts. */
#define PAGE_MAX_LINES 30000

static void json_place(const struct source_place *place, struct json *json)
{
	json__string(json, "place", place->label);
	json__u64(json, "offset", place->offset);
	if (place->line)
		json__u64(json, "line", place->line);
}

/* Names are most of a page, so there a callee is spelled out once, and noted in @spelled. */
static void json_call(const struct profile_name *name, u64 count, struct hashmap *spelled,
		      struct json *json)
{
	struct hashmap_entry *seen = spelled ? hashmap__get(spelled, (uintptr_t)name, 0) : NULL;

	json__begin_object(json, NULL);
	if (seen && seen->val++ && !name->file)
		json__string(json, "symbol", name->text);
	else
		profile_name__json(name, json);
	json__u64(json, "count", count);
	json__end_object(json);
}

static void json_row(const struct listing_row *row, struct hashmap *spelled, struct json *json)
{
	json__begin_object(json, NULL);
	json_place(&row->place, json);
	if (row->text)
		json__string(json, "text", row->text);
	if (row->line)
		json__u64(json, "count", row->line->count);
	if (row->line && row->line->targets.nr) {
		json__begin_array(json, "calls");
		vec__for_each(&row->line->targets, target)
			json_call((*target)->name, (*target)->count, spelled, json);
		json__end_array(json);
	}
	if (row->nr_inlined) {
		json__begin_array(json, "inlines");
		for (size_t i = 0; i < row->nr_inlined; i++)
			json_call(row->inlined[i]->name, row->inlined[i]->total, spelled, json);
		json__end_array(json);
	}
	json__end_object(json);
}

static void json_listing(struct report *report, const struct report_func *func,
			 struct hashmap *spelled, struct json *json)
{
	struct listing listing;

	listing__init(&listing, report, func);
	if (listing.caveat)
		json__string(json, "caveat", listing.caveat);
	json__begin_array(json, "listing");
	vec__for_each(&listing.rows, row)
		json_row(row, spelled, json);
	json__end_array(json);
	listing__exit(&listing);
}

static void json_funcs(struct report *report, size_t top, bool annotate, struct hashmap *spelled,
		       struct json *json)
{
	json__begin_array(json, "functions");
	for (size_t i = 0; i < min(top, report->funcs.nr); i++) {
		const struct report_func *func = &report->funcs.v[i];

		json__begin_object(json, NULL);
		profile_name__json(func->flat->name, json);
		json__u64(json, "own", func->own);
		json__double(json, "share", report__share(report, func->own));
		json__u64(json, "total", func->total);
		json__u64(json, "entries", func->flat->head);
		if (func->path) {
			json__string(json, "source", func->path);
			json__u64(json, "line", func->first_line);
		}
		if (func->build) {
			json__string(json, "state", func_fit__name(&func->fit));
			json__u64(json, "fitting", func->fit.fitting);
		}
		if (annotate)
			json_listing(report, func, spelled, json);
		json__end_object(json);
	}
	json__end_array(json);
}

static void json_build(const struct report *report, const struct report_build *build,
		       struct json *json)
{
	json__string(json, "binary", build->binary->path);
	json__double(json, "fit", report_build__share(build));
	json__double(json, "part", report__share(report, build->total));
	if (*build->misfit)
		json__string(json, "misfit", build->misfit);
	json__string(json, "built_with", profile_use__name(&build->use));
	json__double(json, "built_with_share", build->use.share);
	if (build->use.path)
		json__string(json, "built_with_path", build->use.path);
}

static void json_summary(const struct report *report, struct json *json)
{
	json__string(json, "path", report->path);
	json__string(json, "format", profile_format__name(report->format));
	json__string(json, "description", profile_format__describe(report->format));
	json__bool(json, "probes", report->profile.probes);
	json__u64(json, "total", report->total);
	if (!report->worst)
		return;
	json_build(report, report->worst, json);
	json__begin_array(json, "binaries");
	vec__for_each(&report->builds, build) {
		json__begin_object(json, NULL);
		json_build(report, build, json);
		json__end_object(json);
	}
	json__end_array(json);
}

void report__json(struct report *report, const struct report_options *options, struct json *json)
{
	json__begin_object(json, NULL);
	json_summary(report, json);
	json_funcs(report, options->top, options->annotate, NULL, json);
	json__begin_array(json, "lines");
	for (size_t i = 0; i < min(options->top, report->lines.nr); i++) {
		const struct report_line *hot = &report->lines.v[i];
		struct source_place place = source_place__at(hot->line->loc.offset,
							     hot->func->first_line);

		json__begin_object(json, NULL);
		profile_name__json(hot->func->flat->name, json);
		json_place(&place, json);
		json__u64(json, "count", hot->line->count);
		json__end_object(json);
	}
	json__end_array(json);
	json__end_object(json);
}

static size_t report__nr_page_funcs(const struct report *report)
{
	size_t nr = 0;

	for (size_t lines = 0; nr < report->funcs.nr && lines < PAGE_MAX_LINES; nr++)
		lines += 1 + report->funcs.v[nr].flat->lines.nr +
			 report->funcs.v[nr].flat->inlined.nr;
	return nr;
}

/*
 * The inline tree, callers first, as [depth, position in "functions", count] for each node. It has
 * only the first @nr functions.
 */
static void json_tree(const struct report *report, size_t nr, struct json *json)
{
	VEC(const struct profile_func *) stack = {};
	struct hashmap positions = {};

	vec__append(&stack, report->profile.funcs.v, report->profile.funcs.nr);
	for (size_t i = 0; i < nr; i++)
		hashmap__add(&positions, report->funcs.v[i].flat->id, 0, i);
	json__begin_array(json, "tree");
	while (stack.nr) {
		const struct profile_func *func = stack.v[--stack.nr];
		const struct profile_name *name =
			profile__find_name(&report->flat, func->name->text, func->name->file);
		const struct profile_func *flat = profile__find_func(&report->flat, NULL,
								     (struct profile_loc){}, name);
		const struct hashmap_entry *position = hashmap__find(&positions, flat->id, 0);

		if (!position || !func->total)
			continue;
		json__begin_array(json, NULL);
		json__u64(json, NULL, func->depth);
		json__u64(json, NULL, position->val);
		json__u64(json, NULL, func->total);
		json__end_array(json);
		vec__append(&stack, func->inlined.v, func->inlined.nr);
	}
	json__end_array(json);
	hashmap__exit(&positions);
	vec__exit(&stack);
}

void report__print_html(struct report *report, FILE *fp)
{
	size_t nr = report__nr_page_funcs(report);
	struct hashmap spelled = {};
	struct json json = { .fp = fp };

	fputs(report_page, fp);
	json__begin_object(&json, NULL);
	json_summary(report, &json);
	json__u64(&json, "left_out", report->funcs.nr - nr);
	json_funcs(report, nr, true, &spelled, &json);
	json_tree(report, nr, &json);
	hashmap__exit(&spelled);
	json__end_object(&json);
	fputs("</script>\n</body>\n</html>\n", fp);
}
