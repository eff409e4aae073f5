/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_EXPORTS_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_EXPORTS_H

#include "util/optimize/race/snapshot.h"

/*
 * This looks at the dynamic symbols of a project's binaries, on which some stages depend. Weak symbols
 * do not count, as C++ exports an inline function only if some call of it was not inlined.
 */

/* Write what the outputs of the links among @calls export to the file @path. */
int exports__save(const struct journal *calls, const char *path, struct error *err);
/* Fail with -ECHILD if those binaries now export anything else. */
int exports__compare(const char *path, struct error *err);
/*
 * Whether the libraries in the tree may call their own functions directly. Returns -ENOENT if
 * @snapshot has no library, and -EEXIST if one of its binaries or of @calls interposes a function.
 */
int exports__check_interposition(const struct snapshot *snapshot, const struct journal *calls,
				 struct error *err);

#endif
