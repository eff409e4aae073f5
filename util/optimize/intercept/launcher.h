/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_LAUNCHER_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_LAUNCHER_H

#include "util/base/error.h"

/*
 * This is the launcher: the process that takes the place of a compiler during a build (see
 * protocol.h). It adds the flags that suit the call, runs the compiler, and notes it in the journal.
 */

/*
 * Run @program, which the build started with @argv. It may become that program. Otherwise it
 * returns the compiler's exit status, or -errno.
 */
int launcher__run(const char *program, const char *const *argv, struct error *err);

#endif
