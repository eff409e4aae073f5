// SPDX-License-Identifier: GPL-2.0
/* Gives the compiler flags that use a profile, and advice on how to get a better one. */
#include <stdio.h>
#include "util/base/words.h"
#include "util/convert/annotate/annotate.h"

const char *annotate__suffix(const struct annotate_target *target)
{
	return profile_format__is_gcov(target->format) ? ".afdo" : ".prof";
}

static int gcc_flags(struct texts *flags, const struct annotate_target *target,
		     const struct annotate_stats *stats, const char *path)
{
	const struct compiler_release *gcc = gcc_release(target->gcc);
	int ret = texts__add(flags, "-fauto-profile=%s", path);

	if (!target->build.loop_flags)
		ret = ret ?: words__add(flags, gcc->loop_flags);
	if (!target->build.other_level)
		ret = ret ?: words__add(flags, gcc->inlining_flags);
	ret = ret ?: words__add(flags, gcc->other_flags);
	if (stats->uncalled > stats->placed / 10)
		ret = ret ?: words__add(flags, gcc->missed_call_flags);
	return ret;
}

/* Unlike plain -mllvm, this form does not make a link warn of an unused argument. */
static int add_llvm_option(struct texts *flags, const char *option)
{
	return texts__add(flags, "-Xclang=-mllvm") ?: texts__add(flags, "-Xclang=%s", option);
}

/* The options that limit LLVM's inlining of hot calls. The list ends with NULL. */
static const char *const *llvm_inlining(const struct producer *build)
{
	const struct compiler_release *release = producer__release(build);
	static const char *const none[] = { NULL };

	/* The limit for probes costs C++ up to half of its gain. */
	if (build->compiler != COMPILER_CLANG || (build->probes && build->cxx))
		return none;
	return (build->probes ? release->probe_inlining_flags : release->inlining_flags) ?: none;
}

/* The rebuild must name and number things as the profiled build did. */
static int clang_flags(struct texts *flags, const struct annotate_target *target, const char *path)
{
	const struct producer *build = &target->build;
	int ret = texts__add(flags, "-fprofile-sample-use=%s", path);

	if (!ret && build->probes)
		ret = texts__add(flags, "-fpseudo-probe-for-profiling");
	else if (!ret && build->discriminators)
		ret = texts__add(flags, "-fdebug-info-for-profiling");
	for (const char *const *option = llvm_inlining(build); !ret && *option; option++)
		ret = add_llvm_option(flags, *option);
	/* In that graph the names of a coroutine's helpers hide its own, so it gets no counts. */
	if (!ret && build->coroutines && producer__release(build)->skips_coroutines)
		ret = add_llvm_option(flags, "-use-profiled-call-graph=false");
	if (!ret && build->unique_names)
		ret = texts__add(flags, "-funique-internal-linkage-names");
	if (!ret && build->flow_sensitive)
		ret = texts__add(flags, "-mllvm") ?: texts__add(flags, "-enable-fs-discriminator");
	if (!ret && build->flow_sensitive && target->format == PROFILE_LLVM_TEXT)
		ret = texts__add(flags, "-mllvm") ?: texts__add(flags, "-profile-isfs");
	return ret ?: texts__add(flags, LIST_OPTIONS_FLAG);
}

static int rustc_flags(struct texts *flags, const struct producer *build, const char *path)
{
	const struct compiler_release *rustc = producer__release(build);
	int ret = texts__add(flags, "%s=%s", rustc->profile_option, path);

	if (!ret && build->discriminators)
		ret = texts__add(flags, "%s", rustc->discriminators_option);
	if (!ret && build->legacy_mangling && rustc->bootstrap_renames)
		ret = texts__add(flags, "-Zunstable-options") ?:
			      texts__add(flags, "-Csymbol-mangling-version=legacy");
	return ret;
}

int annotate__flags(struct texts *flags, const struct annotate_target *target,
		    const struct annotate_stats *stats, const char *path)
{
	if (profile_format__is_gcov(target->format))
		return gcc_flags(flags, target, stats, path);
	if (target->build.compiler == COMPILER_RUSTC)
		return rustc_flags(flags, &target->build, path);
	return clang_flags(flags, target, path);
}

int annotate__link_flags(struct texts *link, const struct texts *flags)
{
	int ret = 0;

	for (size_t i = 1; !ret && i < flags->nr; i++) {
		const char *before = flags->v[i - 1], *option = flags->v[i];

		if (!strcmp(before, "-Xclang=-mllvm") && strchr(option, '='))
			option = strchr(option, '=') + 1;
		else if (strcmp(before, "-mllvm"))
			continue;
		ret = texts__add_once(link, "-Wl,-plugin-opt=%s", option);
	}
	return ret;
}

/* Add @text, followed by each of @flags with @before it. No flags add nothing. */
static int advise_flags(struct texts *advice, const char *text, const char *before,
			const char *const *flags)
{
	char words[256] = "";

	for (size_t len = 0; *flags; flags++)
		len += snprintf(words + len, sizeof(words) - len, "%s%s", before, *flags);
	return *words ? texts__add(advice, "%s%s", text, words) : 0;
}

/* The linker's options are not among the flags, as a link without -flto refuses them. */
static int lto_advice(struct texts *advice, const struct producer *build)
{
	if (producer__release(build)->loses_lto_inlining)
		return texts__add(
			advice,
			"For a better profile, record a build without -flto; the rebuild can have it.");
	return advise_flags(advice, "With -flto, also give the link: -Wl",
			    ",-plugin-opt=", llvm_inlining(build));
}

static int rustc_advice(struct texts *advice, const struct producer *build,
			const struct annotate_stats *stats)
{
	if (stats->unfindable > stats->placed / 100 &&
	    texts__add(
		    advice,
		    "rustc cannot find the functions that have %.0f%% of the counts by their legacy names; add -Csymbol-mangling-version=v0 to both builds, and record again.",
		    100.0 * stats->unfindable / stats->placed))
		return -ENOMEM;
	if (!build->discriminators &&
	    texts__add(advice, "For a better profile, add %s to the build that you record.",
		       producer__release(build)->discriminators_option))
		return -ENOMEM;
	return texts__add(advice,
			  "rustc's -Z options need a nightly toolchain, or RUSTC_BOOTSTRAP=1.");
}

int annotate__advice(struct texts *advice, const struct annotate_target *target,
		     const struct annotate_stats *stats)
{
	const struct producer *build = &target->build;

	if (!build->optimized)
		return texts__add(
			advice,
			"The program was built without optimization; profile a build with -O2, as the rebuild will have.");
	if (build->lto && lto_advice(advice, build))
		return -ENOMEM;
	if (build->inlines_cxx_late && producer__release(build)->early_inlining_flags)
		return advise_flags(
			advice,
			"For a better profile of C++, add these to the build that you record, but not to the rebuild:",
			" ", producer__release(build)->early_inlining_flags);
	if (build->compiler == COMPILER_RUSTC)
		return rustc_advice(advice, build, stats);
	if (build->compiler != COMPILER_CLANG || build->probes || build->discriminators)
		return 0;
	return texts__add(
		advice,
		"For a better profile, add -fpseudo-probe-for-profiling or -fdebug-info-for-profiling to the build that you record.");
}
