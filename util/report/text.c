// SPDX-License-Identifier: GPL-2.0
/* The report for a terminal. */
#include <inttypes.h>
#include <linux/kernel.h>
#include "util/base/quote.h"
#include "util/report/demangle.h"
#include "util/report/listing.h"
#include "util/symbol/binary.h"

/* Calls shown under an annotated line. */
#define MAX_CALLS 4
/* A stale function with less is not worth a line. */
#define HOT_SHARE 0.001
/* Unrelated programs share a few names, such as main. */
#define FOREIGN_SHARE 0.1
#define WHOLE_SHARE 0.995

static void print_share(const struct report *report, u64 count, FILE *fp)
{
	if (count)
		fprintf(fp, "%7.2f%%", 100 * report__share(report, count));
	else
		fprintf(fp, "%8s", "-");
}

static void print_funcs(const struct report *report, size_t top, FILE *fp)
{
	fprintf(fp, "\n%8s%8s %12s  %s\n", "Own", "Total", "Entries", "Function");
	for (size_t i = 0; i < min(top, report->funcs.nr); i++) {
		const struct report_func *func = &report->funcs.v[i];

		print_share(report, func->own, fp);
		print_share(report, func->total, fp);
		if (func->total)
			fprintf(fp, " %12" PRIu64 "  ", func->flat->head);
		else
			fprintf(fp, " %12s  ", "-");
		profile_name__print(func->flat->name, fp);
		fputc('\n', fp);
	}
}

static void print_lines(const struct report *report, size_t top, FILE *fp)
{
	fprintf(fp, "\n%8s %20s  %s\n", "Share", "Count", "Line");
	for (size_t i = 0; i < min(top, report->lines.nr); i++) {
		const struct report_line *hot = &report->lines.v[i];
		struct source_place place = source_place__at(hot->line->loc.offset,
							     hot->func->first_line);
		struct profile_name name = *hot->func->flat->name;

		print_share(report, hot->line->count, fp);
		fprintf(fp, " %20" PRIu64 "  ", hot->line->count);
		if (place.line && hot->func->path) {
			quote__terminal(fp, basename(hot->func->path));
			fputc(':', fp);
			name.file = NULL;
		}
		fprintf(fp, "%s in ", place.label);
		profile_name__print(&name, fp);
		fputc('\n', fp);
	}
}

static void print_profile_use(const struct profile_use *use, FILE *fp)
{
	static const char *const sentences[] = {
		[BUILT_WITH_UNKNOWN] =
			"It shows no sign of a profile, but its compiler did not list its options",
		[BUILT_WITH_NONE] = "It was built without a profile",
		[BUILT_WITH_OTHER] = "It was built with another profile",
		[BUILT_WITH_DESCRIPTOR] =
			"It was built with a profile that 'perf autofdo build' chose",
		[BUILT_WITH_REWRITTEN] =
			"It was built with a profile that has been written again since",
		[BUILT_WITH_SAME_NAME] = "It was built with a profile of this name, which is gone",
		[BUILT_WITH_THIS] = "It was built with this profile",
	};

	fputs(sentences[use->kind], fp);
	if (use->path && use->kind != BUILT_WITH_THIS && use->kind != BUILT_WITH_DESCRIPTOR) {
		fputs(", ", fp);
		quote__terminal(fp, use->path);
	}
	if (use->share < WHOLE_SHARE)
		fprintf(fp, "; that holds for %.0f%% of the counts", 100 * use->share);
	fputs(".\n", fp);
}

static void print_build(const struct report *report, const struct report_build *build, FILE *fp)
{
	fprintf(fp, "\n%.1f%% of the counts fit ", 100 * report_build__share(build));
	quote__terminal(fp, build->binary->path);
	fprintf(fp, "%s%s\n", *build->misfit ? ": " : "", build->misfit);
	if (build->total && build->total < report->total) {
		fprintf(fp, "That is of its own part, %.1f%% of the profile",
			100 * report__share(report, build->total));
		vec__for_each(&build->neighbours, path) {
			fputs(path == build->neighbours.v ? "; the rest is in " : ", ", fp);
			quote__terminal(fp, *path);
		}
		fputs(".\n", fp);
	}
	if (!*build->misfit && report_build__share(build) < FOREIGN_SHARE)
		fputs("So little fits that the profile must be another program's, or a very old one.\n",
		      fp);
	print_profile_use(&build->use, fp);
}

static void print_stale(const struct report *report, size_t top, FILE *fp)
{
	size_t shown = 0;

	vec__for_each(&report->funcs, func) {
		char why[32];

		if (func->fit.state == FIT_GOOD || func->fit.state == FIT_ELSEWHERE ||
		    shown == top || report__share(report, func->own) < HOT_SHARE)
			continue;
		if (!shown++)
			fprintf(fp, "\n%8s%8s  %-11s  %s\n", "Own", "Lost", "Why",
				"Stale function");
		snprintf(why, sizeof(why), func->fit.state == FIT_MOVED ? "%s %+d" : "%s",
			 func_fit__name(&func->fit), func->fit.moved_by);
		print_share(report, func->own, fp);
		print_share(report, func->own - func->fit.fitting, fp);
		fprintf(fp, "  %-11s  ", why);
		profile_name__print(func->flat->name, fp);
		fputc('\n', fp);
	}
}

static void print_call(const char *verb, const struct profile_name *name, u64 count, FILE *fp)
{
	fprintf(fp, "%32s  -> %s ", "", verb);
	profile_name__print(name, fp);
	fprintf(fp, " (%" PRIu64 ")\n", count);
}

static void print_row(const struct report *report, const struct listing_row *row, FILE *fp)
{
	size_t nr_targets = row->line ? row->line->targets.nr : 0;

	if (row->line) {
		print_share(report, row->line->count, fp);
		fprintf(fp, " %12" PRIu64, row->line->count);
	} else {
		fprintf(fp, "%21s", "");
	}
	fprintf(fp, " %10s%s", row->place.label, row->text && *row->text ? "  " : "");
	quote__terminal(fp, row->text ?: "");
	fputc('\n', fp);

	for (size_t i = 0; i < min(nr_targets, (size_t)MAX_CALLS); i++)
		print_call("calls", row->line->targets.v[i]->name, row->line->targets.v[i]->count,
			   fp);
	if (nr_targets > MAX_CALLS)
		fprintf(fp, "%32s  -> and %zu more\n", "", nr_targets - MAX_CALLS);
	for (size_t i = 0; i < row->nr_inlined; i++)
		print_call("inlines", row->inlined[i]->name, row->inlined[i]->total, fp);
}

static void print_listing(struct report *report, const struct report_func *func, FILE *fp)
{
	struct listing listing;

	listing__init(&listing, report, func);
	fputc('\n', fp);
	profile_name__print(func->flat->name, fp);
	fprintf(fp, ": %.2f%%", 100 * report__share(report, func->own));
	if (func->path) {
		fputs(", ", fp);
		quote__terminal(fp, func->path);
		fprintf(fp, ":%u", func->first_line);
	}
	if (listing.caveat)
		fprintf(fp, " (%s)", listing.caveat);
	fputc('\n', fp);
	vec__for_each(&listing.rows, row) {
		if (row > listing.rows.v && row->text && row->place.line > row[-1].place.line + 1)
			fprintf(fp, "%32s\n", "...");
		print_row(report, row, fp);
	}
	listing__exit(&listing);
}

void report__print_text(struct report *report, const struct report_options *options, FILE *fp)
{
	quote__terminal(fp, report->path);
	fprintf(fp, ": %s%s; %zu function%s, %" PRIu64 " counts\n",
		profile_format__describe(report->format),
		report->profile.probes ? ", pseudo probes" : "", report->flat.funcs.nr,
		report->flat.funcs.nr == 1 ? "" : "s", report->total);
	print_funcs(report, options->top, fp);
	if (!options->annotate)
		print_lines(report, options->top, fp);
	for (size_t i = 0; options->annotate && i < min(options->top, report->funcs.nr); i++)
		print_listing(report, &report->funcs.v[i], fp);
	vec__for_each(&report->builds, build)
		print_build(report, build, fp);
	print_stale(report, options->top, fp);
}
