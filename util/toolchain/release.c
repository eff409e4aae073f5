// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/toolchain/release.h"

#define FLAGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * -fauto-profile turns on loop passes, and before GCC 16 has them treat all sampled code as hot,
 * with trip counts that it cannot know. Programs are faster with -O2's choices.
 */
#define GCC_PLAIN_LOOPS                                                                          \
	FLAGS("-fno-unroll-loops", "-fno-peel-loops", "-fno-unswitch-loops", "-fno-split-loops", \
	      "-fno-predictive-commoning", "-fvect-cost-model=very-cheap")

/*
 * -O2 inlines a hot call only up to 30 instructions, or 140 if the function is declared inline.
 * These make that 120 and 210. Above that, loops that are inlined run out of registers.
 */
#define GCC_HOT_INLINING \
	FLAGS("--param=max-inline-insns-auto=40", "--param=inline-heuristics-hint-percent=300")

/* Each round inlines one more level of the profile's calls; the counts of the rest are lost. */
#define GCC_DEEP_INLINING FLAGS("--param=max-early-inliner-iterations=10")

/*
 * GCC reads a profile after its early inlining, and before the rest. A build without the rest has
 * the functions that the reader will see, each under its symbol, so nothing need be inlined again.
 */
#define GCC_EARLY_INLINING                                                            \
	FLAGS("--param=max-inline-insns-single=0", "--param=max-inline-insns-auto=0", \
	      "--param=max-inline-insns-small=0", "-fno-partial-inlining", NO_LATE_INLINING_FLAG)

/* Clang inlines any hot call of up to 600 instructions, even where that saves nothing. */
#define LLVM_COST_BENEFIT \
	FLAGS("-inline-enable-cost-benefit-analysis", "-profile-summary-cutoff-hot=999000")

/* Probes prevent tail merging within an inlined function, which that analysis does not foresee. */
#define LLVM_SIZE_LIMIT FLAGS("-hot-callsite-threshold=750")

/* Each compiler's rows are in the order of their releases. */
static const struct compiler_release releases[] = {
	{
		.compiler = COMPILER_GCC,
		.last = 11,
		.format = PROFILE_GCOV1,
		.crashes_on_targets = true,
		.one_count_per_line = true,
		.inlined_at_zero = true,
		.inlines_by_symbol = true,
		.abstract_structors = true,
		.cuts_names_at_dot = true,
		.loses_lto_inlining = true,
	},
	{
		.compiler = COMPILER_GCC,
		.last = 12,
		.format = PROFILE_GCOV2,
		.one_count_per_line = true,
		.inlined_at_zero = true,
		.inlines_by_symbol = true,
		.abstract_structors = true,
		.cuts_names_at_dot = true,
		.loses_lto_inlining = true,
		.loop_flags = GCC_PLAIN_LOOPS,
		.early_inlining_flags = GCC_EARLY_INLINING,
		.inlining_flags = GCC_HOT_INLINING,
		.other_flags = GCC_DEEP_INLINING,
	},
	{
		.compiler = COMPILER_GCC,
		.last = 15,
		.format = PROFILE_GCOV2,
		.inlined_at_zero = true,
		.needs_stand_ins = true,
		.inlines_by_symbol = true,
		.abstract_structors = true,
		.cuts_names_at_dot = true,
		.loses_lto_inlining = true,
		.loop_flags = GCC_PLAIN_LOOPS,
		.early_inlining_flags = GCC_EARLY_INLINING,
		.inlining_flags = GCC_HOT_INLINING,
		.other_flags = GCC_DEEP_INLINING,
	},
	{
		.compiler = COMPILER_GCC,
		.last = 16,
		.format = PROFILE_GCOV3,
		.packs_discriminators = true,
		.zero_is_unknown = true,
		.early_inlining_flags = GCC_EARLY_INLINING,
		.inlining_flags = GCC_HOT_INLINING,
		/* Without it, whatever the samples missed is compiled for size. */
		.other_flags = FLAGS("-fprofile-partial-training"),
		/* A clone gets the counts of its callers, so it is cold if none was sampled. */
		.missed_call_flags = FLAGS("-fno-ipa-cp-clone"),
	},
	{
		.compiler = COMPILER_CLANG,
		.last = 15,
		.format = PROFILE_LLVM,
	},
	{
		.compiler = COMPILER_CLANG,
		.last = 18,
		.format = PROFILE_LLVM,
		.inlining_flags = LLVM_COST_BENEFIT,
		.probe_inlining_flags = LLVM_SIZE_LIMIT,
	},
	{
		.compiler = COMPILER_CLANG,
		.last = 21,
		.format = PROFILE_LLVM,
		.numbers_calls_by_block = true,
		.skips_coroutines = true,
		.inlining_flags = LLVM_COST_BENEFIT,
		.probe_inlining_flags = LLVM_SIZE_LIMIT,
	},
	{
		.compiler = COMPILER_RUSTC,
		.last = 92,
		.format = PROFILE_LLVM,
		.profile_option = "-Zprofile-sample-use",
		.discriminators_option = "-Zdebug-info-for-profiling",
	},
	{
		.compiler = COMPILER_RUSTC,
		.last = 96,
		.format = PROFILE_LLVM,
		.profile_option = "-Zprofile-sample-use",
		.discriminators_option = "-Zdebug-info-for-profiling",
		.bootstrap_renames = true,
	},
	{
		.compiler = COMPILER_RUSTC,
		.last = 97,
		.format = PROFILE_LLVM,
		.profile_option = "-Zprofile-sample-use",
		.discriminators_option = "-Zdebug-info-for-profiling",
	},
	{
		.compiler = COMPILER_RUSTC,
		.last = 99,
		.format = PROFILE_LLVM,
		.profile_option = "-Zprofile-sample-use",
		.discriminators_option = "-Zdebuginfo-for-profiling",
	},
	{
		.compiler = COMPILER_RUSTC,
		.last = 100,
		.format = PROFILE_LLVM,
		.profile_option = "-Cprofile-sample-use",
		.discriminators_option = "-Zdebuginfo-for-profiling",
	},
	{ .compiler = COMPILER_GO },
	{ .compiler = COMPILER_UNKNOWN },
};

const struct compiler_release *compiler_release__find(enum compiler compiler, unsigned int number)
{
	const struct compiler_release *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(releases); i++) {
		if (releases[i].compiler == compiler && (!found || number > found->last))
			found = &releases[i];
	}
	return found;
}

const struct compiler_release *compiler_release__for_gcov(enum profile_format format)
{
	const struct compiler_release *row = releases;

	while (row->format != format)
		row++;
	return row;
}

const char *compiler__name(enum compiler compiler)
{
	static const char *const names[] = {
		[COMPILER_UNKNOWN] = "an unknown compiler",
		[COMPILER_GCC] = "GCC",
		[COMPILER_CLANG] = "Clang",
		[COMPILER_RUSTC] = "rustc",
		[COMPILER_GO] = "Go",
	};

	return names[compiler];
}
