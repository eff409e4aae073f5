// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include "util/profile/merge.h"
#include "util/report/demangle.h"
#include "util/report/report.h"
#include "util/symbol/locate.h"

static int compare_funcs(const void *left, const void *right)
{
	const struct report_func *a = left, *b = right;
	int order = compare(b->own, a->own) ?: compare(b->total, a->total);

	return order ?: profile_name__compare(a->flat->name, b->flat->name);
}

static int compare_lines(const void *left, const void *right)
{
	const struct report_line *a = left, *b = right;
	int order = compare(b->line->count, a->line->count) ?: compare(a->func, b->func);

	return order ?: compare(a->line->loc.offset, b->line->loc.offset);
}

/* Judging a fit takes the discriminators, which show how lines have moved. */
static void report__flatten(struct report *report)
{
	profile__sum_totals(&report->profile);
	profile__sort(&report->profile);
	profile__flatten(&report->flat, &report->profile, !report->builds.nr);
}

static int report__open_builds(struct report *report, const struct report_options *options,
			       struct error *err)
{
	int ret = 0;

	if (report->format == PROFILE_PPROF && options->binaries.nr)
		return error__set(
			err, -EINVAL,
			"%s is a pprof file, which names its own source lines; drop --binary",
			report->path);
	if (report->format != PROFILE_PPROF && options->source_dir && !options->binaries.nr &&
	    !options->symbols)
		return error__set(
			err, -EINVAL,
			"only a binary says where the sources of %s are; add --binary or --symbols",
			report->path);
	for (size_t i = 0; !ret && i < options->binaries.nr; i++) {
		struct report_build *build = vec__add(&report->builds);

		ret = report_build__init(build, options->binaries.v[i], options->symfs,
					 options->symbols, report->format, err);
		ret = ret ?: report_build__unhash(build, &report->profile, err);
	}
	return ret;
}

static int report__judge_builds(struct report *report, struct error *err)
{
	int ret = 0;

	vec__for_each(&report->builds, build)
		ret = ret ?: report_build__outline(build, &report->flat, report->path, err);
	vec__for_each(&report->builds, build) {
		if (!ret)
			ret = report_build__judge(build, report->builds.v, report->builds.nr,
						  &report->profile, report->path, err);
		if (!report->worst ||
		    report_build__share(build) < report_build__share(report->worst))
			report->worst = build;
	}
	return ret;
}

/* Of the builds that have @func, take the one that it fits best. */
static void report__place_func(const struct report *report, struct report_func *func)
{
	const struct profile_name *name = profile__find_name(&report->profile,
							     func->flat->name->text, NULL);

	vec__for_each(&report->builds, build) {
		struct func_fit fit = report_build__fit(build, func->flat);

		if (func->build &&
		    (fit.state == FIT_ELSEWHERE ||
		     (func_fit__is_present(&func->fit) && fit.fitting <= func->fit.fitting)))
			continue;
		func->build = build;
		func->fit = fit;
	}
	if (name && name->source) {
		func->path = name->source;
		func->first_line = name->first_line;
	}
	if (func->build)
		annotate__source(func->build->binary, func->flat->name, &func->path,
				 &func->first_line);
}

static bool matches(const struct profile_name *name, const char *pattern)
{
	struct demangled buf;

	return !pattern || strstr(name->text, pattern) ||
	       strstr(demangle(name->text, &buf), pattern) ||
	       strstr(demangle_short(name->text, &buf), pattern);
}

static void report__list_funcs(struct report *report, const char *pattern)
{
	vec__for_each(&report->flat.funcs, flat) {
		struct report_func func = { .flat = *flat,
					    .own = profile_func__own(*flat),
					    .total = (*flat)->total };

		report__place_func(report, &func);
		report->total = count__add(report->total, func.own);
		if (matches((*flat)->name, pattern))
			vec__push(&report->funcs, func);
	}
	vec__sort(&report->funcs, compare_funcs);
}

/* Once the fit is judged, add up the discriminators of each line. */
static void report__fold_lines(struct report *report)
{
	const struct profile_merge how = { .weight = 1, .drop_discriminator = UINT32_MAX };
	struct profile exact = report->flat;

	if (!profile__needs_folding(&exact, &how))
		return;
	report->flat = (struct profile){};
	profile__merge(&report->flat, &exact, &how, NULL);
	profile__sort(&report->flat);
	vec__for_each(&report->funcs, func)
		func->flat = profile__find_counterpart(&report->flat, NULL, func->flat);
	profile__exit(&exact);
}

/* Keep the @top lines. Returns the count that another needs to get among them. */
static u64 report__cut_lines(struct report *report, size_t top)
{
	vec__sort(&report->lines, compare_lines);
	if (report->lines.nr < top)
		return 1;
	report->lines.nr = top;
	return report->lines.v[top - 1].line->count;
}

static void report__list_lines(struct report *report, size_t top)
{
	u64 least = 1;

	vec__for_each(&report->funcs, func) {
		vec__for_each(&func->flat->lines, line)
			if ((*line)->count >= least)
				vec__push(&report->lines, (struct report_line){ func, *line });
		if (report->lines.nr / 2 >= top)
			least = report__cut_lines(report, top);
	}
	report__cut_lines(report, top);
}

int report__init(struct report *report, const char *path, const struct report_options *options,
		 struct error *err)
{
	int ret;

	*report = (struct report){ .path = path, .sources.dir = options->source_dir };
	if (options->source_dir && access(options->source_dir, X_OK))
		return error__errno(err, "--source-dir %s: %m", options->source_dir);
	ret = locate__check_symbols(options->symbols, err);
	if (!ret)
		ret = profile__read_to_show(&report->profile, path, &report->format, err);
	if (!ret)
		ret = profile__drop_stand_ins(&report->profile, err);
	if (!ret)
		ret = report__open_builds(report, options, err);
	if (!ret)
		report__flatten(report);
	if (!ret)
		ret = report__judge_builds(report, err);
	if (ret)
		return ret;
	report__list_funcs(report, options->pattern);
	report__fold_lines(report);
	report__list_lines(report, options->top);
	if (!report->funcs.nr)
		return error__set(err, -ENOENT, "%s: no function's name contains '%s'", path,
				  options->pattern);
	return 0;
}

void report__exit(struct report *report)
{
	source_files__exit(&report->sources);
	vec__for_each(&report->builds, build)
		report_build__exit(build);
	vec__exit(&report->builds);
	vec__exit(&report->lines);
	vec__exit(&report->funcs);
	profile__exit(&report->flat);
	profile__exit(&report->profile);
}
