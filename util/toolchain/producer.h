/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_PRODUCER_H
#define AUTOFDO_UTIL_TOOLCHAIN_PRODUCER_H

#include "util/toolchain/release.h"
#include "util/symbol/binary.h"

/*
 * This finds out which compiler built a binary, and with which options, from DWARF's
 * DW_AT_producer and from the symbols. Where several did, it takes the one that built the most.
 */

struct counts;

struct producer {
	enum compiler compiler;
	unsigned int release; /* 0 if unknown */
	bool probes, flow_sensitive, unique_names, discriminators, optimized;
	bool other_level; /* GCC's optimization level is not known to be -O2. */
	bool loop_flags; /* It was asked to transform loops. */
	bool inlines_cxx_late; /* GCC built C++, and without early_inlining_flags. */
	bool legacy_mangling; /* Rust: names are _ZN...17h<hash>E, not _R.... */
	bool cxx; /* Most of the weight is in C++ functions. */
	bool coroutines; /* Clang split some function into a coroutine's parts. */
	bool lto; /* The program was optimized at link time. */
};

/*
 * Find what built the code with most of @counts or, with NULL, the most code. Loads @binary, and
 * fails if it has no debug information.
 */
int producer__read(struct producer *build, struct binary *binary, const struct counts *counts,
		   struct error *err);

/* The options that give its builds enough debug information. */
const char *producer__debug_options(const struct producer *build);

static inline bool producer__is_llvm(const struct producer *build)
{
	return build->compiler == COMPILER_CLANG || build->compiler == COMPILER_RUSTC;
}

static inline const struct compiler_release *producer__release(const struct producer *producer)
{
	return compiler_release__find(producer->compiler, producer->release);
}

#endif
