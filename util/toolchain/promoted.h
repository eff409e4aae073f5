/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_PROMOTED_H
#define AUTOFDO_UTIL_TOOLCHAIN_PROMOTED_H

#include "util/toolchain/call.h"

/*
 * ThinLTO promotes a static function that another module comes to call, and renames it to
 * NAME.llvm.HASH. The hash is that of its module's bitcode, so it differs between the build that was
 * recorded and the one that is laid out. This finds the names that such a function has now.
 */

/* The length of @text up to the suffix of its first promoted name, or else all of it. */
size_t promoted__plain_length(const char *text);

/*
 * Return a copy of @text, which the caller frees, for the bitcode that @call reads. Each promoted
 * name in it is replaced by all the names that the function may get, with @separator between them.
 */
char *promoted__rename(const char *text, char separator, const struct call *call);

#endif
