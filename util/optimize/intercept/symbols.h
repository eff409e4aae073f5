/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_SYMBOLS_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_SYMBOLS_H

#include "util/base/path.h"
#include "util/optimize/intercept/protocol.h"
#include "util/toolchain/rewrite.h"

/*
 * This is `build --symbols`. The launcher links each binary with all its debug information, keeps a
 * copy in the cache, and then strips what the project would not have had. After the build the copies
 * go to the user's folder, so that a new folder is filled even if nothing was linked.
 */

/* After the compiler @program has succeeded at @rewrite: note its prefix maps, keep what it linked. */
int symbols__finish_call(const struct session_header *header, const struct rewrite *rewrite,
			 const char *program, struct error *err);
/* Keep @unstripped, which has the build id and the code of the binary @output. */
int symbols__keep(const struct session_header *header, const char *output, const char *unstripped,
		  struct error *err);

/* Append the path of each copy in @cache. Its source index is beside it. */
void symbols__list(const char *cache, struct texts *paths);
/* Copy the build's binaries from @cache to the user's @folder, and list their names in @names. */
int symbols__publish(const char *cache, const char *folder, struct texts *names, struct error *err);
/* The path in @folder of the file with @suffix that belongs to the build id @hex. */
struct path symbols__path(const char *folder, const char *hex, const char *suffix);

#endif
