/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_DRIFT_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_DRIFT_H

#include "util/optimize/drift/move.h"
#include "util/optimize/intercept/builder.h"

/* This tells how far a build has moved from the one that a result was recorded on. */

/* A zero-initialized one has not moved. */
struct drift {
	struct loss loss; /* Of the profiles that have the hashes of their lines. */
	/* The share of the counts in files that GCC's instrumented counts no longer fit. */
	double uncounted;
	struct texts changed; /* The profiled files that have another text now. */
	/* These cannot be weighed, as in a result of release 0.2.0, and so always matter. */
	struct texts unweighed; /* Some of ->changed. */
	size_t unlisted; /* The compiler calls whose sources are new. */
	/* The compiler of a call that got a profile of another release, or could not read its own. */
	struct toolchain recorded, present;
	bool is_profile_used;
};

/* Compare @build with @result, which is in @folder. @root is the project's folder. */
int drift__measure(struct drift *drift, const struct result *result, const char *folder,
		   const struct build *build, const char *root, struct error *err);
/* Whether the sources have moved so far that the profile should be renewed. */
bool drift__matters(const struct drift *drift);
void drift__tell(const struct drift *drift, struct messages *messages);
/* Add the members "drift" and "compiler_change" to the JSON object that is open. */
void drift__json(const struct drift *drift, struct json *json);
void drift__exit(struct drift *drift);

#endif
