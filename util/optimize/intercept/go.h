/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_GO_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_GO_H

#include "util/optimize/intercept/session.h"

/*
 * This is the launcher's part for the go command. It gives each program its profile through -pgo,
 * and Go's own cache then knows what to rebuild.
 */

/* Run @program, the go command, with @argv. It becomes that, or returns its status or -errno. */
int go__launch(const struct session *session, enum position position, const char *program,
	       const char *const *argv, struct error *err);

#endif
