/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_PRODUCER_H
#define AUTOFDO_UTIL_TOOLCHAIN_PRODUCER_H

#include "util/toolchain/flags.h"

/* This tells which compiler built some code, and how, from DWARF's DW_AT_producer and the symbols. */

struct binary;

struct producer {
	struct toolchain toolchain; /* Its release is 0 if that is unknown. */
	unsigned int traits;
	char level; /* as in struct call, or 0 if the compiler did not list its options */
};

/* What the DW_AT_producer @text says. */
struct producer producer__parse(const char *text);
/* Add the traits that LLVM leaves in the symbols of @binary, which is loaded. */
void producer__read_symbols(struct producer *build, struct binary *binary);

/* The options that give its builds enough debug information. */
const char *producer__debug_options(const struct producer *build);
/*
 * Append the flags that rebuild its code with the profile at @path, which has @format; the first
 * names the profile. A gcov file is for the release @gcc.
 */
void producer__add_flags(const struct producer *build, enum profile_format format, unsigned int gcc,
			 const char *path, struct texts *flags);
/* Append those of the build's own options on which our flags depend: -O, loops and LTO. */
void producer__add_options(const struct producer *build, struct texts *options);
/*
 * Append a sentence for each change to the recorded build that would give a better profile. The
 * compiler cannot find the share @unfindable of the counts by the names of their functions.
 */
void producer__advise(const struct producer *build, double unfindable, struct texts *advice);

static inline bool producer__has(const struct producer *build, enum trait trait)
{
	return build->traits & trait;
}

static inline bool producer__is_llvm(const struct producer *build)
{
	return build->toolchain.compiler == COMPILER_CLANG ||
	       build->toolchain.compiler == COMPILER_RUSTC;
}

static inline const struct compiler_release *producer__release(const struct producer *build)
{
	return toolchain__release(&build->toolchain);
}

#endif
