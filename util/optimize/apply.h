/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_APPLY_H
#define AUTOFDO_UTIL_OPTIMIZE_APPLY_H

#include "util/optimize/intercept/drift.h"

/* This is `build`: it runs one command with a result, and finds out how well that applied. */

/* The caller sets ->folder, ->symbols and ->messages, and zeroes the rest. */
struct application {
	const char *folder; /* That of the result. It becomes NULL if there is none yet. */
	const char *symbols; /* The folder for the debug information, or NULL. */
	struct messages *messages;

	struct build build;
	struct result result;
	struct path adapted; /* The folder for the result as it is fitted to the present sources. */
	int status; /* The command's. What follows is filled in only if this is 0. */
	struct path root;
	size_t nr_calls, nr_profiled; /* The compiles of this run. */
	bool has_profile; /* Some product has one, from this run or an earlier one. */
	struct texts kept; /* The names of the binaries that are in ->symbols. */
	struct drift drift;
	struct texts faults; /* A keyword for each way in which the result did not apply. */
};

/* Call application__exit() whatever the result. */
int application__run(struct application *applied, const char *const *argv, struct error *err);
/* Write the summary as one object. */
void application__json(const struct application *applied, struct json *json);
void application__exit(struct application *applied);

#endif
