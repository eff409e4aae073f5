/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_GO_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_GO_H

#include "util/base/texts.h"

/*
 * This reaches Go's builds. The go command is statically linked, but takes flags from GOFLAGS:
 * -pgo names the profile, and -toolexec has it start each of its tools as
 * "perf-autofdo --launch go TOOL ARGUMENTS...". Its cache knows what to rebuild.
 */

#define GO_LAUNCH "go"

/*
 * If the current folder is part of a Go module, add GOFLAGS to @env. @self is our program, @work a
 * scratch folder, and @result the absolute path of the folder to apply, or NULL.
 */
int go__fill_env(struct texts *env, const char *self, const char *work, const char *result,
		 struct error *err);
/* Run the tool @argv. It usually becomes that program; otherwise it returns 0 or -errno. */
int go__launch(const char *const *argv, struct error *err);

#endif
