/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_RESPONSE_FILE_H
#define AUTOFDO_UTIL_TOOLCHAIN_RESPONSE_FILE_H

#include "util/toolchain/sum.h"

/*
 * This writes PROFILE.flags, the response file that gives a compiler the profile and all its flags
 * as "@PROFILE.flags". It names the profile by its absolute path, as builds change folders.
 */

#define RESPONSE_FILE_MAX_BYTES (64 << 10)

/*
 * Write the response file of @profile, whose first flag names it; with @lto, for the link too. Set
 * *@path, which the caller frees, to its absolute path. Nothing is written, and that is NULL, if
 * @profile is no regular file or its compiler reads no response files.
 */
int response_file__write(const char *profile, const struct texts *flags, bool lto, char **path,
			 struct error *err);
/*
 * The same for a @sum that was written. It gets the flags of the first of @inputs that has a
 * response file, if those still suit it, and otherwise the usual ones for its format.
 */
int response_file__write_sum(const char *profile, const struct profile_sum *sum,
			     const struct texts *inputs, char **path, struct error *err);

#endif
