/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_UNIQUE_NAMES_H
#define AUTOFDO_UTIL_TOOLCHAIN_UNIQUE_NAMES_H

#include "util/toolchain/call.h"

/*
 * Clang can name a static function NAME.__uniq.N, where N is the MD5 hash of its source's path as the
 * command line has it. This tells whether a profile's names still fit.
 */

/* Whether @call, with our @flags, gives such names and hashes the paths as they stand. */
bool unique_names__hash_paths(const struct call *call, const struct texts *flags);
/* Whether the file @profile has such names, but none for any of the source files @paths. */
bool unique_names__match_none(const char *profile, const struct texts *paths);

#endif
