// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include "util/profile/merge.h"
#include "util/report/candidates.h"
#include "util/report/demangle.h"
#include "util/report/listing.h"
#include "util/convert/annotate/probe-lines.h"
#include "util/symbol/locate.h"
#include "util/symbol/probes.h"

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

static int report__open_build(struct report *report, const char *path,
			      const struct report_options *options, struct error *err)
{
	struct report_build *build = vec__add(&report->builds);
	int ret = report_build__init(build, path, options->symfs, options->symbols, report->format,
				     err);

	return ret ?: report_build__unhash(build, &report->profile, err);
}

static int report__open_best_build(struct report *report, const struct report_options *options,
				   struct error *err)
{
	char *path;
	int ret;

	profile__sum_totals(&report->profile);
	path = candidates__choose(report, options);
	if (path) {
		ret = report__open_build(report, path, options, err);
		free(path);
		return ret;
	}
	ret = error__set(err, -ENOENT,
			 "no binary %s%s has the functions of %s; name its own with --binary",
			 options->binaries.nr ? "that was named" : "in ",
			 options->binaries.nr ? "" : options->symbols, report->path);
	if (!options->one_of_several)
		return ret;
	messages__warn(options->messages, "%s", err->msg);
	return 0;
}

static int report__open_builds(struct report *report, const struct report_options *options,
			       struct error *err)
{
	int ret = 0;

	if (report->format == PROFILE_PPROF && options->binaries.nr && !options->one_of_several)
		return error__set(
			err, -EINVAL,
			"%s is a pprof file, which names its own source lines; drop --binary",
			report->path);
	if (report->format == PROFILE_PPROF)
		return 0;
	if (options->binaries.nr ? options->one_of_several : !!options->symbols)
		return report__open_best_build(report, options, err);
	if (options->source_dir && !options->binaries.nr && !options->one_of_several)
		return error__set(
			err, -EINVAL,
			"only a binary says where the sources of %s are; add --binary or --symbols",
			report->path);
	for (size_t i = 0; !ret && i < options->binaries.nr; i++)
		ret = report__open_build(report, options->binaries.v[i], options, err);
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

static void report__list_funcs(struct report *report)
{
	vec__for_each(&report->flat.funcs, flat) {
		struct report_func func = { .flat = *flat,
					    .own = profile_func__own(*flat),
					    .total = (*flat)->total };

		report__place_func(report, &func);
		report->total = count__add(report->total, func.own);
		vec__push(&report->funcs, func);
	}
	vec__sort(&report->funcs, compare_funcs);
}

static void report__keep_matches(struct report *report, const char *pattern)
{
	size_t kept = 0;

	vec__for_each(&report->funcs, func)
		if (matches(func->flat->name, pattern))
			report->funcs.v[kept++] = *func;
	report->funcs.nr = kept;
}

/* Return the place of @func's probe @id as a line. @lines is as probe_lines__read() gives it. */
static struct profile_loc place_probe(const struct report_func *func, const struct hashmap *lines,
				      u32 id)
{
	const struct hashmap_entry *line = lines ? hashmap__find(lines, func->flat->id, id) : NULL;

	if (lines && id == ENTRY_PROBE)
		return (struct profile_loc){};
	if (!line)
		return (struct profile_loc){ .offset = PROBE_OFFSET(id) };
	return (struct profile_loc){ .offset = (line->val - func->first_line) &
					       PROFILE_MAX_OFFSET };
}

/* Add @func to @by_line, with its probes at their @lines, which may be NULL. */
static void add_by_line(struct profile *by_line, struct report_func *func,
			const struct hashmap *lines)
{
	const struct profile_func *from = func->flat;
	struct profile_func *into = profile__func(by_line, profile__copy_name(by_line, from->name));

	into->head = from->head;
	into->total = from->total;
	vec__for_each(&from->lines, probe) {
		struct profile_line *line = profile__line(
			by_line, into, place_probe(func, lines, (*probe)->loc.offset));

		line->count = count__add(line->count, (*probe)->count);
		vec__for_each(&(*probe)->targets, target)
			profile__add_calls(by_line, line,
					   profile__copy_name(by_line, (*target)->name),
					   (*target)->count);
	}
	vec__for_each(&from->inlined, callee) {
		struct profile_func *call = profile__inlined(
			by_line, into, place_probe(func, lines, (*callee)->loc.offset),
			profile__copy_name(by_line, (*callee)->name));

		call->total = count__add(call->total, (*callee)->total);
	}
	func->flat = into;
}

/* Once the fit is judged, add up the probes of each line. */
static int report__fold_probes(struct report *report, struct error *err)
{
	struct hashmap *lines = xcalloc(report->builds.nr + 1, sizeof(*lines));
	struct profile by_line = {};
	int ret = 0;

	for (size_t i = 0; !ret && i < report->builds.nr; i++)
		ret = probe_lines__read(&lines[i], report->builds.v[i].binary, &report->flat, err);
	vec__for_each(&report->funcs, func)
		add_by_line(&by_line, func,
			    func->first_line && func->fit.state == FIT_GOOD ?
				    &lines[func->build - report->builds.v] :
				    NULL);
	profile__sort(&by_line);
	profile__exit(&report->flat);
	report->flat = by_line;
	for (size_t i = 0; i < report->builds.nr; i++)
		hashmap__exit(&lines[i]);
	free(lines);
	return ret;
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
	report__list_funcs(report);
	if (report->profile.probes)
		ret = report__fold_probes(report, err);
	else
		report__fold_lines(report);
	if (ret)
		return ret;
	report__keep_matches(report, options->pattern);
	report__list_lines(report, options->top);
	if (!report->funcs.nr && !options->one_of_several)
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
