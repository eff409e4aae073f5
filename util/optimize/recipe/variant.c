// SPDX-License-Identifier: GPL-2.0
#include "util/base/words.h"
#include "util/convert/convert.h"
#include "util/optimize/recipe/variant.h"
#include "util/convert/annotate/annotate.h"

const struct variant variants[] = {
	{
		.name = "probes",
		.compiler = COMPILER_CLANG,
		.release = 16,
		.not_with_rust = true,
		.probes = true,
	},
	{
		.name = "early",
		.compiler = COMPILER_GCC,
		.release = 12,
		.for_cxx = true,
		.early_inlining = true,
	},
	{ .name = "profile" },
	{
		.name = "flow-sensitive",
		.compiler = COMPILER_CLANG,
		.release = 16,
		.not_with_rust = true,
		.flow_sensitive = true,
		.second_round = true,
		.more_flags = WORDS("-fsplit-machine-functions"),
	},
	{ .name = "loops", .compiler = COMPILER_GCC, .profiled_loops = true },
	{ .name = "again", .compiler = COMPILER_GCC, .second_round = true },
	{
		.name = "propeller",
		.compiler = COMPILER_CLANG,
		.release = 19,
		.layout = LAYOUT_BLOCKS,
	},
	{ .name = "order", .compiler = COMPILER_GCC, .layout = LAYOUT_FUNCTIONS },
	{},
};

const struct variant *variant__find(const char *name)
{
	for (const struct variant *variant = variants; variant->name; variant++)
		if (!strcmp(variant->name, name))
			return variant;
	return NULL;
}

bool variant__suits(const struct variant *variant, const struct toolchain *toolchains, size_t nr)
{
	bool found = !variant->compiler;

	for (const struct toolchain *each = toolchains; each < toolchains + nr; each++) {
		if (each->compiler == variant->compiler && each->release < variant->release)
			return false;
		if (each->compiler == COMPILER_RUSTC && variant->not_with_rust)
			return false;
		found |= each->compiler == variant->compiler;
	}
	return found;
}

bool variant__shares_recording(const struct variant *a, const struct variant *b)
{
	return a->probes == b->probes && a->flow_sensitive == b->flow_sensitive &&
	       a->early_inlining == b->early_inlining && !a->second_round && !b->second_round &&
	       !a->layout && !b->layout;
}

/* What `record` would print for such a build at -O2. The first flag names the profile. */
static int usual_flags(const struct variant *variant, const struct toolchain *toolchain,
		       const struct converted *profile, const char *path, struct texts *flags)
{
	struct annotate_target target = {
		.format = toolchain__release(toolchain)->format,
		.gcc = toolchain->release,
		.build = { .compiler = toolchain->compiler,
			   .release = toolchain->release,
			   .probes = variant->probes,
			   .flow_sensitive = variant->flow_sensitive,
			   .cxx = profile && profile->build.cxx,
			   .coroutines = profile && profile->build.coroutines,
			   .discriminators = true },
	};

	return annotate__flags(flags, &target, &(struct annotate_stats){}, path);
}

int variant__record_flags(const struct variant *variant, const struct toolchain *toolchain,
			  struct texts *flags)
{
	/* Before its default changed to v0, rustc could not find all functions by their names. */
	if (toolchain->compiler == COMPILER_RUSTC)
		return words__add(flags, WORDS(toolchain__release(toolchain)->discriminators_option,
					       "-Csymbol-mangling-version=v0"));
	if (toolchain->compiler == COMPILER_GCC && variant->early_inlining)
		return words__add(flags, toolchain__release(toolchain)->early_inlining_flags);
	if (toolchain->compiler != COMPILER_CLANG)
		return 0;
	if (variant->probes)
		return texts__add(flags, "-fpseudo-probe-for-profiling");
	return texts__add(flags, "-fdebug-info-for-profiling") ?:
		       words__add(flags, variant->flow_sensitive ?
						 WORDS("-mllvm", "-enable-fs-discriminator") :
						 NULL);
}

int variant__use_flags(const struct variant *variant, const struct toolchain *toolchain,
		       const struct converted *profile, struct texts *flags)
{
	const struct texts *printed = profile ? &profile->flags : NULL;
	const char *const *dropped = variant->profiled_loops ?
					     toolchain__release(toolchain)->loop_flags :
					     NULL;
	struct texts usual = {};
	int ret;

	if (toolchain->compiler == COMPILER_RUSTC || toolchain->compiler == COMPILER_GO)
		return variant__record_flags(variant, toolchain, flags);
	ret = usual_flags(variant, toolchain, profile, "", &usual);
	/* One of GCC's flags depends on the samples. */
	for (size_t i = 1; printed && toolchain->compiler == COMPILER_GCC && i < printed->nr; i++)
		ret = ret ?: texts__add_once(&usual, "%s", printed->v[i]);
	/* The command line may hold the build's folder, which a reproducible build must not record. */
	for (size_t i = 1; !ret && i < usual.nr; i++)
		if (!word__matches(usual.v[i], dropped) && strcmp(usual.v[i], LIST_OPTIONS_FLAG))
			ret = texts__add(flags, "%s", usual.v[i]);
	texts__exit(&usual);
	return ret   ?:
		       words__add(flags, toolchain->compiler == variant->compiler ?
						 variant->more_flags :
						 NULL);
}

int variant__profile_flag(const struct toolchain *toolchain, const char *path, struct texts *flags)
{
	struct texts usual = {};
	int ret = usual_flags(&(struct variant){}, toolchain, NULL, path, &usual) ?:
			  texts__add(flags, "%s", usual.v[0]);

	texts__exit(&usual);
	return ret;
}
