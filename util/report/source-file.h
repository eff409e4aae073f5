/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_SOURCE_FILE_H
#define AUTOFDO_UTIL_REPORT_SOURCE_FILE_H

#include <stdbool.h>
#include <time.h>
#include "util/base/strtab.h"

/* This loads the source files that a report quotes. */

struct source_file {
	char *data;
	VEC(const char *) lines; /* from line 1; none if the file cannot be read */
	time_t modified;
};

/* Source files, each read once. A zero-initialized one is empty. */
struct source_files {
	/* If not NULL, this folder is tried first, with each tail of a file's path. */
	const char *dir;
	struct strtab paths;
	VEC(struct source_file *) files; /* by the id of the path */
};

/* Return the file that debug information calls @path. It has no lines if it cannot be read. */
const struct source_file *source_files__get(struct source_files *sources, const char *path);
void source_files__exit(struct source_files *sources);

/* Return the text of line @number, or NULL. @source may be NULL. */
static inline const char *source_file__line(const struct source_file *source, size_t number)
{
	return source && number && number <= source->lines.nr ? source->lines.v[number - 1] : NULL;
}

#endif
