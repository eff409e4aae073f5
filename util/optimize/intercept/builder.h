/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_BUILDER_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_BUILDER_H

#include "util/base/messages.h"
#include "util/base/command.h"
#include "util/optimize/intercept/history.h"
#include "util/base/path.h"
#include "util/optimize/recipe/variant.h"

/* This runs a build command in the current folder, with the launcher in place of its compilers. */

struct builder {
	struct path root; /* the current folder */
	struct path work; /* a scratch folder, which builder__exit() removes */
	struct path self; /* our program, under its own name */
	struct tree tree;
	struct history history;
	int lock_fd, preload_fd;
	unsigned int nr_builds;
};

struct build {
	/* Set by the caller; the rest is zeroed. */
	struct command command; /* its ->argv, ->title and ->expected */
	const char *
		what; /* Unless NULL, the output is hidden and a failure is an error that says this. */
	const char *result; /* the folder to apply, or NULL */
	u32 stamp; /* of that result */
	const struct variant *recorded; /* what the build will be recorded for, or NULL */
	bool from_scratch; /* Rebuild even what is current. */

	struct path work; /* its scratch folder */
	struct journal journal;
	struct tree_files written;
	struct texts leftovers; /* objects and archives that were linked, but not rebuilt */
	bool was_current; /* Some files were built with this result already. */
};

/* Take the current folder for ourselves. Call builder__exit() whatever the result. */
int builder__init(struct builder *builder, struct error *err);
void builder__exit(struct builder *builder);

/* Unless the command fails, it is an error if nothing was compiled and nothing was current. */
int builder__run(struct builder *builder, struct build *build, struct error *err);
/* How many of its calls with sources were treated so. */
size_t build__count(const struct build *build, enum treatment treatment);
/* Warn of its leftovers, and of the calls that were left alone. */
void build__tell(const struct build *build, const struct builder *builder,
		 struct messages *messages);
void build__exit(struct build *build);

#endif
