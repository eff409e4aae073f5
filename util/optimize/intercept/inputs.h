/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_INPUTS_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_INPUTS_H

#include "util/base/strtab.h"
#include "util/optimize/intercept/journal.h"
#include "util/optimize/intercept/session.h"

/*
 * This watches the files that a build reads but does not make: sources, headers, build files and
 * prebuilt libraries. Two builds can be compared only if none of them has changed in between.
 */

struct input {
	u64 key; /* See file_key(). It is 0 for a file that is not watched. */
	u64 digest; /* It is 0 for a file of the system's, where the key alone counts. */
	bool is_compiled; /* A compiler has read it. */
	bool is_generated;
};

/* A zero-initialized one is empty. */
struct inputs {
	struct strtab paths; /* The id of a path is the index of its input. */
	VEC(struct input) files;
	struct path ours; /* A folder that we write to ourselves, or an empty path. */
	u64 since; /* When the first build started, or 0 before that. */
};

/*
 * Learn from @session, which made @calls, and with @is_build ran the build command. Then check all
 * files: this fails with -ESTALE if one has changed.
 */
int inputs__update(struct inputs *inputs, const struct session *session,
		   const struct journal *calls, bool is_build, struct error *err);
/*
 * Watch @path, which a build that started at @start has compiled unseen. If it was written since
 * then it counts as generated, and if before that but after @earlier_end, this fails with -ESTALE.
 */
int inputs__watch(struct inputs *inputs, const char *path, const char *root, u64 start,
		  u64 earlier_end, struct error *err);
int inputs__check(struct inputs *inputs, const char *root, struct error *err);

int inputs__save(const struct inputs *inputs, const char *path, struct error *err);
/* Returns false if there is no such file. */
bool inputs__load(struct inputs *inputs, const char *path);
void inputs__exit(struct inputs *inputs);

#endif
