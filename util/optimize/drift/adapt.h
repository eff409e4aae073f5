/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_DRIFT_ADAPT_H
#define AUTOFDO_UTIL_OPTIMIZE_DRIFT_ADAPT_H

#include "util/optimize/drift/move.h"
#include "util/optimize/recipe/result.h"

/* This fits a whole result to the sources as they are now, for `build`, `export` and `optimize`. */

/* The name of the folder in the cache that a build's result is adapted into. */
#define ADAPTED_RESULT "adapted"
/* A result is due for renewal once it has lost this share of its counts. */
#define LOSS_THAT_MATTERS 0.05

/* How many of the files that @result lists are below @root. */
size_t result__count_files(const struct result *result, const char *root);
/* The project's folder: the current one, unless that which holds the result's @folder has more of them. */
struct path result__find_root(const struct result *result, const char *folder);
/* The key of a file below @root whose change may have renamed the profiled functions, or NULL. */
const char *result__find_renaming(const struct result *result, const char *root);
/* Whether it has GCC's instrumented counts, which fit no file that has been edited. */
bool result__has_counts_of_gcc(const struct result *result);
/* Whether a profiled file below @root has another text now. */
bool result__has_edited_file(const struct result *result, const char *root);
/* Read the profile @index of @result with its lines. Call anchored_profile__exit() either way. */
int result__read_anchored(const struct result *result, const char *folder, size_t index,
			  struct anchored_profile *anchored, struct error *err);

/*
 * Add the counts of each profile that has lines to @loss. Call it after a build, which may generate
 * some of the sources. See source-tree.h for @unbuilt.
 */
int result__weigh(const struct result *result, const char *folder, const char *root,
		  const struct strtab *unbuilt, struct loss *loss, struct error *err);

static inline bool loss__matters(const struct loss *loss)
{
	return loss__share(loss, loss->lost) >= LOSS_THAT_MATTERS;
}

/* Warn if @loss matters, with the functions that lost most. */
void loss__warn(const struct loss *loss, struct messages *messages);

/*
 * If the sources below @root call for it, write to our own folder @to a result whose counts are on
 * their present lines, that lists renamed files, and that orders the blocks of no edited function.
 * *@folder has passed result__stamp(), and is then set to @to.
 */
int result__adapt(const char **folder, const char *root, const char *to, struct error *err);

#endif
