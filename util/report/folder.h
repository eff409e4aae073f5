/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_FOLDER_H
#define AUTOFDO_UTIL_REPORT_FOLDER_H

#include "util/optimize/recipe/result.h"
#include "util/report/diff-view.h"
#include "util/report/report.h"

/* This shows a result folder, and what differs between two. */

struct result_folder {
	const char *path;
	struct result result;
	/* The manifest's lines that say how to build: the variant, the flags and the layout. */
	struct texts settings;
	struct texts profiles; /* the paths of those of ->result */
	double speedup; /* over the plain build, as it was measured; or NAN */
};

bool path__is_folder(const char *path);
/* Borrows @path. Warns of a file that was swapped. Call result_folder__exit() also after a failure. */
int result_folder__init(struct result_folder *folder, const char *path, struct messages *messages,
			struct error *err);
void result_folder__exit(struct result_folder *folder);

/* Print the settings and a report on each profile. After a failure nothing is printed. */
int result_folder__report(const struct result_folder *folder, const struct report_options *options,
			  bool as_json, FILE *fp, struct error *err);
/* Print what changes from the first of @folders to the second. The same holds for a failure. */
int result_folder__diff(const struct result_folder folders[2], const struct diff_options *options,
			bool as_json, FILE *fp, struct error *err);

/* These are for folder-diff.c. */

/* Print the speed-up in words, with no line end. */
void result_folder__print_speedup(const struct result_folder *folder, FILE *fp);

#endif
