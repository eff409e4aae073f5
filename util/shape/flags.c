// SPDX-License-Identifier: GPL-2.0
/* What to tell the user: the flags that use a profile, and how to get a better one. */
#include <stdarg.h>
#include <stdio.h>
#include <linux/kernel.h>
#include "util/shape/shape.h"

static __printf(2, 3) int say(struct shape_words *words, const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	if (len < 0)
		return -ENOMEM;
	if (vec__push(&words->list, text)) {
		free(text);
		return -ENOMEM;
	}
	return 0;
}

void shape_words__exit(struct shape_words *words)
{
	vec__for_each(&words->list, word)
		free(*word);
	vec__exit(&words->list);
}

const char *shape__suffix(const struct shape_target *target)
{
	return profile_format__is_gcov(target->format) ? ".afdo" : ".prof";
}

static const char *const plain_loops[] = {
	"-fno-unroll-loops", "-fno-peel-loops",		  "-fno-unswitch-loops",
	"-fno-split-loops",  "-fno-predictive-commoning", "-fvect-cost-model=very-cheap",
};

static int gcc_flags(struct shape_words *flags, const struct shape_target *target, const char *path)
{
	int ret = say(flags, "-fauto-profile=%s", path);

	/*
	 * Up to GCC 15, -fauto-profile turns on loop passes, and has them treat all sampled code
	 * as hot, with trip counts that it cannot know. Programs are faster with -O2's choices.
	 */
	if (target->gcc >= 12 && target->gcc < 16 && !target->build.loop_flags) {
		for (size_t i = 0; !ret && i < ARRAY_SIZE(plain_loops); i++)
			ret = say(flags, "%s", plain_loops[i]);
	}
	/* Without it, GCC 16 compiles for size whatever the samples missed. */
	if (!ret && target->gcc >= 16)
		ret = say(flags, "-fprofile-partial-training");
	return ret;
}

/* The rebuild must name and number things as the profiled build did. */
static int clang_flags(struct shape_words *flags, const struct shape_target *target,
		       const char *path)
{
	const struct shape_build *build = &target->build;
	int ret = say(flags, "-fprofile-sample-use=%s", path);

	if (!ret && build->probes)
		ret = say(flags, "-fpseudo-probe-for-profiling");
	else if (!ret && build->discriminators)
		ret = say(flags, "-fdebug-info-for-profiling");
	if (!ret && build->unique_names)
		ret = say(flags, "-funique-internal-linkage-names");
	if (!ret && build->flow_sensitive)
		ret = say(flags, "-mllvm") ?: say(flags, "-enable-fs-discriminator");
	if (!ret && build->flow_sensitive && target->format == PROFILE_LLVM_TEXT)
		ret = say(flags, "-mllvm") ?: say(flags, "-profile-isfs");
	return ret;
}

int shape__flags(struct shape_words *flags, const struct shape_target *target, const char *path)
{
	if (profile_format__is_gcov(target->format))
		return gcc_flags(flags, target, path);
	if (target->build.compiler != SHAPE_RUSTC)
		return clang_flags(flags, target, path);
	return say(flags, "-Zprofile-sample-use=%s", path) ?:
		       target->build.discriminators ? say(flags, "-Zdebug-info-for-profiling") :
						      0;
}

int shape__advice(struct shape_words *advice, const struct shape_target *target)
{
	const struct shape_build *build = &target->build;

	if (!build->optimized)
		return say(
			advice,
			"The program was built without optimization; profile a build with -O2, as the rebuild will have.");
	if (build->probes || build->discriminators)
		return 0;
	if (build->compiler == SHAPE_CLANG)
		return say(
			advice,
			"For a better profile, add -fpseudo-probe-for-profiling or -fdebug-info-for-profiling to the build that you record.");
	if (build->compiler == SHAPE_RUSTC)
		return say(
			advice,
			"For a better profile, add -Zdebug-info-for-profiling to the build that you record.");
	return 0;
}
