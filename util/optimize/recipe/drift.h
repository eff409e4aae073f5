/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RECIPE_DRIFT_H
#define AUTOFDO_UTIL_OPTIMIZE_RECIPE_DRIFT_H

#include "util/optimize/intercept/builder.h"
#include "util/optimize/recipe/result.h"

/* This tells how far a build has moved from the one that a result was recorded on. */

/* Warn if @build, in the folder @root, had other compilers or other sources than @result. */
void drift__tell(const struct result *result, const struct build *build, const char *root,
		 struct messages *messages);

#endif
