// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include "util/report/candidates.h"
#include "util/symbol/locate.h"

/* A binary whose functions have less of the counts is another program. */
#define LEAST_COVERAGE 0.1
/* Releases of one program differ a little in their functions, as they inline differently. */
#define SIMILAR_COVERAGE 0.5
/* Judging a binary takes reading its DWARF, so only this many of the newest are judged. */
#define MAX_JUDGED 16

struct candidate {
	const char *path;
	struct timespec built;
	double coverage; /* the share of the counts that is in functions for which it has symbols */
};

static double find_coverage(const char *path, const struct profile *profile,
			    const struct report_options *options)
{
	double covered = 0, total = 0;
	struct strtab names = {};
	struct binary *binary;

	if (binary__open(path, options->symfs, &binary, NULL))
		return 0;
	binary__use_symbols(binary, options->symbols);
	binary__load(binary);
	binary__list_names(binary, &names);
	vec__for_each(&profile->funcs, func) {
		total += (*func)->total;
		covered += strtab__find(&names, (*func)->name->text) ? (*func)->total : 0;
	}
	strtab__exit(&names);
	binary__close(binary);
	return covered / total;
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = compare(b->built.tv_sec, a->built.tv_sec);

	return order ?: compare(b->built.tv_nsec, a->built.tv_nsec);
}

/* Return how many of the counts fit the binary at @path, or -1 if it cannot be judged. */
static double find_fit(const char *path, const struct report *report, const struct profile *flat,
		       const struct report_options *options)
{
	struct report_build build;
	double fitting = -1;
	struct error err;

	if (!report_build__init(&build, path, options->symfs, options->symbols, report->format,
				&err) &&
	    !report_build__outline(&build, flat, report->path, &err)) {
		fitting = 0;
		vec__for_each(&flat->funcs, func) {
			struct func_fit fit;

			func_fit__init(&fit, *func, &build.outline);
			fitting += *build.misfit ? 0 : fit.fitting;
		}
	}
	report_build__exit(&build);
	return fitting;
}

char *candidates__choose(const struct report *report, const struct report_options *options)
{
	double most_covered = 0, best_fit = 0;
	VEC(struct candidate) candidates = {};
	struct profile flat = {};
	struct texts paths = {};
	size_t judged = 0;
	char *best = NULL;

	vec__for_each(&options->binaries, path)
		texts__add(&paths, "%s", *path);
	if (!paths.nr)
		locate__list_symbols(options->symbols, &paths);
	vec__for_each(&paths, path) {
		double coverage = find_coverage(*path, &report->profile, options);
		struct stat st;

		if (coverage < LEAST_COVERAGE || stat(*path, &st))
			continue;
		vec__push(&candidates, { *path, st.st_mtim, coverage });
		most_covered = coverage > most_covered ? coverage : most_covered;
	}
	vec__sort(&candidates, compare_newest_first);

	profile__flatten(&flat, &report->profile, false);
	vec__for_each(&candidates, candidate) {
		double fit;

		if (candidate->coverage < SIMILAR_COVERAGE * most_covered || judged++ >= MAX_JUDGED)
			continue;
		fit = candidates.nr > 1 ? find_fit(candidate->path, report, &flat, options) : 0;
		if (best && fit <= best_fit)
			continue;
		free(best);
		best = xstrdup(candidate->path);
		best_fit = fit;
	}
	profile__exit(&flat);
	vec__exit(&candidates);
	texts__exit(&paths);
	return best;
}
