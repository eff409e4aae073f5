/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_SOURCE_H
#define AUTOFDO_UTIL_REPORT_SOURCE_H

#include <stdbool.h>
#include <time.h>
#include "util/base/strtab.h"

struct source {
	char *data;
	VEC(const char *) lines; /* from line 1; none if the file cannot be read */
	time_t modified;
};

/* Source files, each read once. Zeroed is empty. */
struct sources {
	const char *dir; /* tried first, with each tail of a file's path; or NULL */
	time_t built; /* when the binary was written */
	struct strtab paths;
	VEC(struct source *) files; /* by the id of the path */
};

/* The file that debug information calls @path; NULL only when out of memory. */
const struct source *sources__get(struct sources *sources, const char *path);
void sources__exit(struct sources *sources);

/* The text of line @number, or NULL. @source may be NULL. */
static inline const char *source__line(const struct source *source, size_t number)
{
	return source && number && number <= source->lines.nr ? source->lines.v[number - 1] : NULL;
}

#endif
