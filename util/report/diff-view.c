// SPDX-License-Identifier: GPL-2.0
#include "util/profile/hashes.h"
#include "util/profile/merge.h"
#include "util/report/demangle.h"
#include "util/report/diff-view.h"
#include "util/report/listing.h"

/* Differences below this print as 0.00%. */
#define NOTICEABLE 0.00005

int diff__init(struct diff *diff, const char *const paths[2], const struct diff_options *options,
	       struct error *err)
{
	struct profile *profiles = diff->profiles;
	struct profile_merge how = { .weight = 1 };
	enum profile_format format;
	int ret;

	*diff = (struct diff){};
	for (int i = 0; i < 2; i++) {
		ret = profile__read_to_show(&profiles[i], paths[i], &format, err);
		ret = ret ?: profile__drop_stand_ins(&profiles[i], err);
		if (ret)
			return ret;
		how.drop_files |= !profile__has_files(&profiles[i]);
	}
	diff->incomparable = profiles[0].probes != profiles[1].probes;
	if (diff->incomparable)
		return error__set(
			err, -EINVAL,
			"%s counts pseudo probes and %s lines; the two cannot be compared",
			paths[profiles[1].probes], paths[profiles[0].probes]);
	how.drop_discriminator = options->by_line ? UINT32_MAX : 0;
	ret = profile__match_names(&profiles[0], &profiles[1], err);
	for (int i = 0; !ret && i < 2; i++)
		if (profile__needs_folding(&profiles[i], &how))
			ret = profile__fold(&profiles[i], &how, err);
	if (!ret)
		overlap__init(&diff->overlap, &profiles[0], &profiles[1]);
	return ret;
}

void diff__exit(struct diff *diff)
{
	overlap__exit(&diff->overlap);
	profile__exit(&diff->profiles[0]);
	profile__exit(&diff->profiles[1]);
}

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
	fputs(source_place__at(overlap->profiles[0]->probes ? PROBE_OFFSET(loc.offset) : loc.offset,
			       0)
		      .label,
	      fp);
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

void diff__print_text(const struct diff *diff, const struct diff_options *options, FILE *fp)
{
	const struct overlap *overlap = &diff->overlap;
	size_t nr = nr_listed(overlap, options->top);
	overlap_lines listed = {};

	fprintf(fp, "Overlap: %.4f\n", overlap->common);
	if (nr)
		fprintf(fp, "\n%10s %8s %8s  %s\n", "Difference", "In A", "In B",
			"Function, or line");
	for (const struct overlap_func *func = overlap->funcs.v; nr--; func++) {
		print_shares(overlap_func__difference(func), func->share, fp);
		profile_name__print(func->name, fp);
		fputc('\n', fp);
		list_lines(overlap, func, options->lines, &listed);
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

void diff__json(const struct diff *diff, const struct diff_options *options, struct json *json)
{
	const struct overlap *overlap = &diff->overlap;
	size_t nr = nr_listed(overlap, options->top);
	overlap_lines listed = {};

	json__double(json, "overlap", overlap->common);
	json__begin_array(json, "functions");
	for (const struct overlap_func *func = overlap->funcs.v; nr--; func++) {
		json__begin_object(json, NULL);
		profile_name__json(func->name, json);
		json_shares(overlap_func__difference(func), func->share, json);
		list_lines(overlap, func, options->lines, &listed);
		json__begin_array(json, "lines");
		vec__for_each(&listed, line)
			json_line(line, json);
		json__end_array(json);
		json__end_object(json);
	}
	json__end_array(json);
	vec__exit(&listed);
}
