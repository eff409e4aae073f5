/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_REPORT_H
#define AUTOFDO_UTIL_REPORT_REPORT_H

#include "util/profile/format.h"
#include "util/report/build.h"
#include "util/report/source-file.h"

/* This gathers what a report shows of a profile, and prints it as text, JSON or HTML. */

/* A function as the source has it: its own copy and every inlined one, added up. */
struct report_func {
	const struct profile_func *flat; /* see profile__flatten(); with no discriminators */
	u64 own; /* the counts of its own lines */
	u64 total; /* This counts its outermost copy, with all that is inlined there. */

	/* The rest comes from the build that the function fits best, if there is any. */
	const struct report_build *build;
	struct func_fit fit;
	const char *path; /* NULL if unknown */
	unsigned int first_line;
};

/* One line of a function, over all its copies. */
struct report_line {
	const struct report_func *func;
	const struct profile_line *line;
};

/* What a profile says. Every figure is a sum of line counts. */
struct report {
	const char *path;
	enum profile_format format;
	struct profile profile; /* This is sorted, and its totals are sums of line counts. */
	struct profile flat; /* Its probes have become lines, or else PROBE_OFFSET(). */
	u64 total;
	VEC(struct report_func) funcs; /* most own counts first */
	VEC(struct report_line) lines; /* as many as were asked for, largest count first */

	VEC(struct report_build) builds;
	const struct report_build *worst; /* the one with the lowest fit, or NULL */
	struct source_files sources;
};

struct report_options {
	VEC(const char *) binaries;
	const char *symfs; /* This may be NULL. */
	const char *symbols; /* a folder of symbols, as util/symbol/locate.h describes it, or NULL */
	const char *source_dir; /* another place to look for sources, or NULL */
	const char *pattern; /* keep only the functions whose name contains this, or NULL */
	size_t top; /* how many functions and lines to list */
	bool annotate;
	/*
	 * The options are for several profiles. So only the binary that fits is taken, and it is no
	 * error if none does, or if no function matches.
	 */
	bool one_of_several;
	struct messages *messages; /* takes the warnings; may be NULL */
};

/* Borrows its arguments. Call report__exit() also after a failure. */
int report__init(struct report *report, const char *path, const struct report_options *options,
		 struct error *err);
void report__exit(struct report *report);

static inline double report__share(const struct report *report, u64 count)
{
	return (double)count / report->total;
}

/* The caller of these checks @fp for errors. */
void report__print_text(struct report *report, const struct report_options *options, FILE *fp);
/* Write one object, at the top or in an array. */
void report__json(struct report *report, const struct report_options *options, struct json *json);
/* Print one self-contained page with the hottest functions. */
void report__print_html(struct report *report, FILE *fp);

#endif
