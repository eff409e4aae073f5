/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_PROJECT_H
#define AUTOFDO_UTIL_OPTIMIZE_PROJECT_H

#include "util/base/path.h"

/* This finds out how the project in the current folder is built, when the user does not say. */

/* Both are shell text. */
struct project {
	char *setup; /* It configures a fresh tree, and is NULL if that is not needed. */
	char *build;
};

/* Where there is a choice, take the build folder that the command @train names. */
int project__detect(struct project *project, const char *train, struct error *err);
void project__exit(struct project *project);

#endif
