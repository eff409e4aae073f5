/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_RELEASE_H
#define AUTOFDO_UTIL_TOOLCHAIN_RELEASE_H

#include "util/profile/format.h"

/*
 * This is the table of what differs between compiler releases: the format that each reads, and the
 * quirks of its debug information and of its profile reader. Code elsewhere tests a row's fields,
 * never a release's number. flags.h has the flags.
 */

enum compiler {
	COMPILER_UNKNOWN,
	COMPILER_GCC,
	COMPILER_CLANG,
	COMPILER_RUSTC,
	COMPILER_GO,
};

/* A run of releases of one compiler that all behave alike. */
struct compiler_release {
	enum compiler compiler;
	/* The row starts after the last release of the row before it. rustc 1.N counts as N. */
	unsigned int last;
	enum profile_format format; /* 0 for Go, which reads pprof */

	/* How it builds the program that is recorded. */
	bool packs_discriminators; /* GCC's also hold a loop's unroll factor and copy id. */
	bool numbers_calls_by_block; /* The probe ids of a block's calls follow the block's own. */

	/* How GCC reads a profile. */
	bool crashes_on_targets; /* It crashes on the target of an indirect call. */
	bool one_count_per_line; /* It ignores the discriminators of lines. */
	bool inlined_at_zero; /* It takes an inlined call's counts from under discriminator 0. */
	bool needs_stand_ins; /* It decides to inline by the call's real discriminator. */
	bool inlines_by_symbol; /* It inlines a call again only if the profile has its symbol's name. */
	bool abstract_structors; /* It knows an inlined constructor by its abstract name, with C4. */
	bool cuts_names_at_dot; /* It drops any suffix, and knows no source files. */
	bool zero_is_unknown; /* It guesses the count of a block that has 0. */
	bool crashes_on_cxx_lto; /* With -flto, it may crash on an inlined constructor that takes a lambda. */
	bool loses_lto_inlining; /* It loses the counts of calls that the link inlined. */
};

/* The row for release @number of @compiler. Releases that are too new to have one get the last. */
const struct compiler_release *compiler_release__find(enum compiler compiler, unsigned int number);
/* The first row of GCC's that reads the gcov @format. */
const struct compiler_release *compiler_release__for_gcov(enum profile_format format);

static inline const struct compiler_release *gcc_release(unsigned int number)
{
	return compiler_release__find(COMPILER_GCC, number);
}

#endif
