// SPDX-License-Identifier: GPL-2.0
/* What to tell the user: the flags that use a profile, and how to get a better one. */
#include <stdio.h>
#include <linux/kernel.h>
#include "util/shape/shape.h"

const char *shape__suffix(const struct shape_target *target)
{
	return profile_format__is_gcov(target->format) ? ".afdo" : ".prof";
}

static const char *const plain_loops[] = {
	"-fno-unroll-loops", "-fno-peel-loops",		  "-fno-unswitch-loops",
	"-fno-split-loops",  "-fno-predictive-commoning", "-fvect-cost-model=very-cheap",
};

/*
 * -O2 inlines a hot call only up to 30 instructions, or 140 if the function is declared inline.
 * These make that 120 and 210. Above that, loops that are inlined run out of registers.
 */
static const char *const hot_inlining[] = {
	"--param=max-inline-insns-auto=40",
	"--param=inline-heuristics-hint-percent=300",
};

static int add_all(struct texts *flags, const char *const *words, size_t nr)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < nr; i++)
		ret = texts__add(flags, "%s", words[i]);
	return ret;
}

static int gcc_flags(struct texts *flags, const struct shape_target *target,
		     const struct shape_stats *stats, const char *path)
{
	int ret = texts__add(flags, "-fauto-profile=%s", path);

	/*
	 * Up to GCC 15, -fauto-profile turns on loop passes, and has them treat all sampled code
	 * as hot, with trip counts that it cannot know. Programs are faster with -O2's choices.
	 */
	if (!ret && target->gcc >= 12 && target->gcc < 16 && !target->build.loop_flags)
		ret = add_all(flags, plain_loops, ARRAY_SIZE(plain_loops));
	if (!ret && target->gcc >= 12 && !target->build.other_level)
		ret = add_all(flags, hot_inlining, ARRAY_SIZE(hot_inlining));
	/* Each round inlines one more level of the profile's calls; the counts of the rest are lost. */
	if (!ret && target->gcc >= 12 && target->gcc < 16)
		ret = texts__add(flags, "--param=max-early-inliner-iterations=10");
	/* Without it, GCC 16 compiles for size whatever the samples missed. */
	if (!ret && target->gcc >= 16)
		ret = texts__add(flags, "-fprofile-partial-training");
	/* A clone gets the counts of its callers: for a caller that was not sampled, none. */
	if (!ret && target->gcc >= 16 && stats->uncalled > stats->placed / 10)
		ret = texts__add(flags, "-fno-ipa-cp-clone");
	return ret;
}

/* Unlike plain -mllvm, this form does not make a link warn of an unused argument. */
static int add_llvm_option(struct texts *flags, const char *option)
{
	return texts__add(flags, "-Xclang=-mllvm") ?: texts__add(flags, "-Xclang=%s", option);
}

/*
 * Clang inlines a hot call of any size up to 600 instructions, even where that saves nothing.
 * These options of LLVM's hold it back. The list ends with NULL.
 */
static const char *const *llvm_inlining(const struct shape_build *build)
{
	static const char *const by_line[] = { "-inline-enable-cost-benefit-analysis",
					       "-profile-summary-cutoff-hot=999000", NULL };
	/* Probes keep the like ends of an inlined function apart, which that analysis misses. */
	static const char *const by_probe[] = { "-hot-callsite-threshold=750", NULL };
	static const char *const none[] = { NULL };

	if (build->compiler != SHAPE_CLANG || build->release < 16)
		return none;
	return build->probes ? by_probe : by_line;
}

/* The rebuild must name and number things as the profiled build did. */
static int clang_flags(struct texts *flags, const struct shape_target *target, const char *path)
{
	const struct shape_build *build = &target->build;
	int ret = texts__add(flags, "-fprofile-sample-use=%s", path);

	if (!ret && build->probes)
		ret = texts__add(flags, "-fpseudo-probe-for-profiling");
	else if (!ret && build->discriminators)
		ret = texts__add(flags, "-fdebug-info-for-profiling");
	for (const char *const *option = llvm_inlining(build); !ret && *option; option++)
		ret = add_llvm_option(flags, *option);
	if (!ret && build->unique_names)
		ret = texts__add(flags, "-funique-internal-linkage-names");
	if (!ret && build->flow_sensitive)
		ret = texts__add(flags, "-mllvm") ?: texts__add(flags, "-enable-fs-discriminator");
	if (!ret && build->flow_sensitive && target->format == PROFILE_LLVM_TEXT)
		ret = texts__add(flags, "-mllvm") ?: texts__add(flags, "-profile-isfs");
	return ret;
}

int shape__flags(struct texts *flags, const struct shape_target *target,
		 const struct shape_stats *stats, const char *path)
{
	if (profile_format__is_gcov(target->format))
		return gcc_flags(flags, target, stats, path);
	if (target->build.compiler != SHAPE_RUSTC)
		return clang_flags(flags, target, path);
	return texts__add(flags, "-Zprofile-sample-use=%s", path) ?:
		       target->build.discriminators ?
		       texts__add(flags, "-Zdebug-info-for-profiling") :
		       0;
}

/* The linker's options are not among the flags, as a link without -flto refuses them. */
static int lto_advice(struct texts *advice, const struct shape_build *build)
{
	const char *const *option = llvm_inlining(build);
	char words[256] = "";

	if (build->compiler == SHAPE_GCC && build->release < 16)
		return texts__add(
			advice,
			"For a better profile, record a build without -flto; the rebuild can have it.");
	for (size_t len = 0; *option; option++)
		len += snprintf(words + len, sizeof(words) - len, ",-plugin-opt=%s", *option);
	return *words ? texts__add(advice, "With -flto, also give the link: -Wl%s", words) : 0;
}

int shape__advice(struct texts *advice, const struct shape_target *target)
{
	const struct shape_build *build = &target->build;

	if (!build->optimized)
		return texts__add(
			advice,
			"The program was built without optimization; profile a build with -O2, as the rebuild will have.");
	if (build->lto && lto_advice(advice, build))
		return -ENOMEM;
	if (build->probes || build->discriminators)
		return 0;
	if (build->compiler == SHAPE_CLANG)
		return texts__add(
			advice,
			"For a better profile, add -fpseudo-probe-for-profiling or -fdebug-info-for-profiling to the build that you record.");
	if (build->compiler == SHAPE_RUSTC)
		return texts__add(
			advice,
			"For a better profile, add -Zdebug-info-for-profiling to the build that you record.");
	return 0;
}
