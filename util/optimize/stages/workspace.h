/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_WORKSPACE_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_WORKSPACE_H

#include "util/optimize/race/outcome.h"
#include "util/optimize/stages/request.h"

/*
 * This makes the builds that `optimize` compares, and tests them. Their results and snapshots lie
 * in the cache, where they stay after an undecided run so that the next one can go on from them.
 */

/* A build under judgement. */
struct judged {
	const struct variant *variant; /* It is NULL for the plain build. */
	struct attempt attempt;
	struct benchmarked subject;
	struct behaviour test;
	struct path folder; /* Its own, in the cache. */
	struct path result; /* The folder that it is built with. */
	struct judged *beaten; /* The build that led before it. */
	bool is_existing; /* Its result was in the user's folder before this run. */
	bool has_drifted; /* That result no longer fits the sources, so it gives way in a tie. */
};

struct workspace {
	const struct optimize_request *request;
	struct builder builder;
	struct race race;
	struct path store; /* The folder in the cache that holds those of the builds. */
	u32 data_checksum; /* Of the profiles that take the place of a training. */
	struct toolchain exported_for; /* The compiler, where no call of it is seen. */
	bool is_resumed;
	bool has_our_flags; /* The tree may hold products that the plain build would not make. */
	double build_seconds;
	struct judged *plain;
	VEC(struct judged *) builds;
};

/* Take the current folder for ourselves. Call workspace__exit() whatever the result. */
int workspace__init(struct workspace *space, const struct optimize_request *request,
		    struct error *err);
/* Configure the project if need be, and make ->plain unless nothing will be compared with it. */
int workspace__start(struct workspace *space, struct error *err);
/* With @keep, the next run with the same commands and sources goes on from these builds. */
void workspace__exit(struct workspace *space, bool keep);

/* Add a build of @variant, whose recipe is called @key. */
struct judged *workspace__add(struct workspace *space, const struct variant *variant,
			      const char *key);
/* Whether an earlier run has made and tested @judged. If not, its folder is emptied. */
bool workspace__load(struct workspace *space, struct judged *judged);
/* Run the build command as @build says. It is called @what in messages. */
int workspace__build(struct workspace *space, enum step step, struct build *build, const char *what,
		     struct error *err);
/* Put @judged in the tree, unless it is there. */
int workspace__put_in_tree(struct workspace *space, enum step step, struct judged *judged,
			   struct error *err);
/* Test @judged, which is in the tree, and take its snapshot. -ECHILD means that it is at fault. */
int workspace__check(struct workspace *space, enum step step, struct judged *judged,
		     struct error *err);
/* Give @judged the verdict that it has failed, and tell the user @why. */
void workspace__drop(struct workspace *space, struct judged *judged, const struct error *why);

/* Its name in messages and as the other side of a race. */
const char *judged__name(const struct judged *judged);

#endif
