/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_BOLT_H
#define AUTOFDO_UTIL_TOOLCHAIN_BOLT_H

#include "util/base/path.h"

/*
 * This runs llvm-bolt, which lays out the code of a linked binary.
 *
 * BOLT needs a further program header for the new code. By default it moves the headers to make room,
 * and GNU strip then breaks the binary. It can take over PT_GNU_STACK instead, but without that header
 * stacks are executable. So the link is given a spare header, which becomes PT_GNU_STACK afterwards.
 */

/* The llvm-bolt in $PATH, or else the newest llvm-bolt-N there. It is empty if there is none. */
struct path bolt__find(void);
/* Write the script that gives a link by GNU ld or lld its spare header. */
int bolt__write_script(const char *path, struct error *err);
/*
 * Write the profile that BOLT's @flags name to @path, in the form that still fits @binary's
 * functions after edits. Here and below, @work is a scratch folder.
 */
int bolt__store_profile(const char *binary, const struct texts *flags, const char *path,
			const char *work, struct error *err);
/* Lay @binary out by such a @profile. After a failure it is as it was. */
int bolt__optimize(const char *binary, const char *profile, const char *work, struct error *err);

#endif
