/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_TOOLCHAIN_H
#define AUTOFDO_UTIL_TOOLCHAIN_TOOLCHAIN_H

#include "util/toolchain/release.h"

/* This is the identity of a compiler: which one it is, and which release. */

struct toolchain {
	enum compiler compiler;
	unsigned int release; /* as the table of releases counts them */
	char version[24]; /* "12.2.0" */
};

/* "GCC", "Clang", "rustc" or "Go". */
const char *compiler__name(enum compiler compiler);

/* @compiler, in the version that @text starts with. The release is 0 if there is none. */
struct toolchain toolchain__from_version(enum compiler compiler, const char *text);
/* Fill @toolchain from a compiler's key and its version. False if either is not one. */
bool toolchain__init(struct toolchain *toolchain, const char *key, const char *version);
/* The same from the output of --version. The compiler is COMPILER_UNKNOWN if that is no compiler's. */
void toolchain__parse(struct toolchain *toolchain, const char *output);
/* The same from a string in a binary's section .comment. */
struct toolchain toolchain__from_signature(const char *comment);
/* Ask @program, or remember its answer in the folder @cache. */
void toolchain__identify(struct toolchain *toolchain, const char *program, const char *cache);

/* The word for its compiler in our files: "gcc", "clang", "rustc" or "go". */
const char *toolchain__key(const struct toolchain *toolchain);

static inline bool toolchain__same(const struct toolchain *a, const struct toolchain *b)
{
	return a->compiler == b->compiler && a->release == b->release;
}

static inline const struct compiler_release *toolchain__release(const struct toolchain *toolchain)
{
	return compiler_release__find(toolchain->compiler, toolchain->release);
}

#endif
