// SPDX-License-Identifier: GPL-2.0
#include "util/report/demangle.h"
#include "util/report/diff-view.h"
#include "util/report/listing.h"

/* Differences below this print as 0.00%. */
#define NOTICEABLE 0.00005

static size_t nr_listed(const struct overlap *overlap, size_t most)
{
	size_t nr = 0;

	while (nr < overlap->funcs.nr && (!most || nr < most) &&
	       overlap_func__difference(&overlap->funcs.v[nr]) >= NOTICEABLE)
		nr++;
	return nr;
}

static void list_lines(const struct overlap *overlap, const struct overlap_func *func, size_t most,
		       overlap_lines *lines)
{
	overlap__list_lines(overlap, func, lines);

	while (lines->nr && ((most && lines->nr > most) ||
			     overlap_line__difference(&lines->v[lines->nr - 1]) < NOTICEABLE))
		lines->nr--;
}

static void print_loc(const struct overlap *overlap, struct profile_loc loc, FILE *fp)
{
	fputs(source_place__at(loc.offset, 0, overlap->profiles[0]->probes).label, fp);
	if (loc.discriminator)
		fprintf(fp, ".%u", loc.discriminator);
}

static void print_shares(double difference, const double *share, FILE *fp)
{
	fprintf(fp, "%9.2f%% %7.2f%% %7.2f%%  ", 100 * difference, 100 * share[0], 100 * share[1]);
}

static void print_line(const struct overlap *overlap, const struct overlap_line *line, FILE *fp)
{
	print_shares(overlap_line__difference(line), line->share, fp);
	fputs("    ", fp);
	print_loc(overlap, line->loc, fp);
	for (const struct profile_func *func = line->func; func->caller; func = func->caller) {
		fputs(" in ", fp);
		profile_name__print(func->name, fp);
		fputs(", inlined at ", fp);
		print_loc(overlap, func->loc, fp);
	}
	fputc('\n', fp);
}

void diff__print_text(const struct overlap *overlap, size_t funcs, size_t lines, FILE *fp)
{
	size_t nr = nr_listed(overlap, funcs);
	overlap_lines listed = {};

	fprintf(fp, "Overlap: %.4f\n", overlap->common);
	if (nr)
		fprintf(fp, "\n%10s %8s %8s  %s\n", "Difference", "In A", "In B",
			"Function, or line");
	for (const struct overlap_func *func = overlap->funcs.v; nr--; func++) {
		print_shares(overlap_func__difference(func), func->share, fp);
		profile_name__print(func->name, fp);
		fputc('\n', fp);
		list_lines(overlap, func, lines, &listed);
		vec__for_each(&listed, line)
			print_line(overlap, line, fp);
	}
	vec__exit(&listed);
}

static void json_shares(double difference, const double *share, struct json *json)
{
	json__double(json, "difference", difference);
	json__double(json, "share_a", share[0]);
	json__double(json, "share_b", share[1]);
}

static void json_loc(struct profile_loc loc, struct json *json)
{
	json__u64(json, "offset", loc.offset);
	json__u64(json, "discriminator", loc.discriminator);
}

static void json_line(const struct overlap_line *line, struct json *json)
{
	json__begin_object(json, NULL);
	json_loc(line->loc, json);
	json_shares(overlap_line__difference(line), line->share, json);
	json__begin_array(json, "inlined");
	for (const struct profile_func *func = line->func; func->caller; func = func->caller) {
		json__begin_object(json, NULL);
		profile_name__json(func->name, json);
		json_loc(func->loc, json);
		json__end_object(json);
	}
	json__end_array(json);
	json__end_object(json);
}

void diff__print_json(const struct overlap *overlap, size_t funcs, size_t lines, FILE *fp)
{
	size_t nr = nr_listed(overlap, funcs);
	struct json json = { .fp = fp };
	overlap_lines listed = {};

	json__begin_object(&json, NULL);
	json__double(&json, "overlap", overlap->common);
	json__begin_array(&json, "functions");
	for (const struct overlap_func *func = overlap->funcs.v; nr--; func++) {
		json__begin_object(&json, NULL);
		profile_name__json(func->name, &json);
		json_shares(overlap_func__difference(func), func->share, &json);
		list_lines(overlap, func, lines, &listed);
		json__begin_array(&json, "lines");
		vec__for_each(&listed, line)
			json_line(line, &json);
		json__end_array(&json);
		json__end_object(&json);
	}
	json__end_array(&json);
	json__end_object(&json);
	vec__exit(&listed);
}
