/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_RELEASE_H
#define AUTOFDO_UTIL_TOOLCHAIN_RELEASE_H

#include "util/profile/format.h"

/*
 * This is the one table of what differs between compiler releases: the format that each reads, the
 * quirks of its debug information and of its profile reader, and the flags that suit it. Code
 * elsewhere tests a row's fields, never a release's number.
 */

enum compiler {
	COMPILER_UNKNOWN,
	COMPILER_GCC,
	COMPILER_CLANG,
	COMPILER_RUSTC,
	COMPILER_GO,
};

/* The one of early_inlining_flags by which such a build is known. */
#define NO_LATE_INLINING_FLAG "-fno-inline-functions-called-once"

/* A run of releases of one compiler that all behave alike. */
struct compiler_release {
	enum compiler compiler;
	/* The row starts after the last release of the row before it. rustc 1.N counts as N. */
	unsigned int last;
	enum profile_format format;

	/* How it builds the program that is recorded. */
	bool packs_discriminators; /* GCC: they also hold a loop's unroll factor and copy id. */
	bool numbers_calls_by_block; /* Clang: the probe ids of a block's calls follow its own. */
	bool skips_coroutines; /* Clang: see clang_flags(). */

	/* How GCC reads a profile. */
	bool crashes_on_targets; /* It crashes on the target of an indirect call. */
	bool one_count_per_line; /* It ignores the discriminators of lines. */
	bool inlined_at_zero; /* It takes an inlined call's counts from under discriminator 0. */
	bool needs_stand_ins; /* Yet it decides to inline by the call's real discriminator. */
	bool inlines_by_symbol; /* It repeats no inlining that is named as in the source. */
	bool abstract_structors; /* It knows an inlined constructor by its abstract name, with C4. */
	bool cuts_names_at_dot; /* It drops any suffix, and knows no source files. */
	bool zero_is_unknown; /* It guesses the count of a block that has 0. */
	bool loses_lto_inlining; /* It loses the counts of calls that the link inlined. */

	/* rustc's options. Those that start with -Z need a nightly build or RUSTC_BOOTSTRAP=1. */
	const char *profile_option, *discriminators_option;
	bool bootstrap_renames; /* That variable changes the default mangling, from legacy to v0. */

	/* Flags for the build that is recorded, with which it inlines only early. Ends with NULL. */
	const char *const *early_inlining_flags;

	/* Flags for the rebuild. Each list ends with NULL, and may be NULL itself. */
	const char *const *loop_flags; /* unless the build asked for loop transformations */
	const char *const *inlining_flags; /* GCC's for -O2; LLVM's options for a profile by line */
	const char *const *probe_inlining_flags; /* LLVM's options for a profile by probe */
	const char *const *other_flags;
	const char *const *missed_call_flags; /* if the samples missed the calls of hot functions */
};

/* The row for release @number of @compiler. Releases that are too new to have one get the last. */
const struct compiler_release *compiler_release__find(enum compiler compiler, unsigned int number);
/* The first row of GCC's that reads the gcov @format. */
const struct compiler_release *compiler_release__for_gcov(enum profile_format format);

static inline const struct compiler_release *gcc_release(unsigned int number)
{
	return compiler_release__find(COMPILER_GCC, number);
}

/* "GCC", "Clang", "rustc" or "Go". */
const char *compiler__name(enum compiler compiler);

#endif
