// SPDX-License-Identifier: GPL-2.0
#include "util/optimize/recipe/variant.h"

#define GCC(first) [COMPILER_GCC] = first
#define CLANG(first) [COMPILER_CLANG] = first

const struct variant variants[] = {
	{
		.name = "probes",
		.releases = { CLANG(16) },
		.not_with_rust = true,
		.traits = TRAIT_PROBES | TRAIT_PLAIN_NAMES,
	},
	{
		.name = "early",
		.releases = { GCC(12) },
		.for_cxx = true,
		.traits = TRAIT_EARLY_INLINING,
	},
	{ .name = "profile" },
	{
		.name = "lto",
		.releases = { GCC(11), CLANG(18) },
		.needs_c_link = true,
		.needs_test = true,
		.is_quick = true,
		.stage = STAGE_LTO,
		.traits = TRAIT_LTO,
	},
	{
		.name = "direct-calls",
		.releases = { GCC(11), CLANG(13) },
		.needs_test = true,
		.stage = STAGE_DIRECT_CALLS,
		.traits = TRAIT_DIRECT_CALLS,
	},
	{
		.name = "instrumented",
		.releases = { GCC(11), CLANG(13) },
		.needs_c_link = true,
		.stage = STAGE_INSTRUMENTED,
	},
	{
		.name = "inlining",
		.releases = { GCC(12), CLANG(16) },
		.stage = STAGE_INLINING,
		.traits = TRAIT_MORE_INLINING,
	},
	{ .name = "propeller", .releases = { CLANG(19) }, .layout = LAYOUT_BLOCKS },
	{
		.name = "bolt",
		.releases = { GCC(11), CLANG(13) },
		.needs_c_link = true,
		.layout = LAYOUT_BOLT,
		.traits = TRAIT_FOR_BOLT,
	},
	{ .name = "order", .releases = { GCC(1) }, .layout = LAYOUT_FUNCTIONS },
	{},
};

const struct variant *variant__find(const char *name)
{
	variants__for_each(variant)
		if (!strcmp(variant->name, name))
			return variant;
	return NULL;
}

bool variant__is_for(const struct variant *variant, const struct toolchain *toolchain)
{
	unsigned int first = variant->releases[toolchain->compiler];

	return first && toolchain->release >= first;
}

bool variant__suits(const struct variant *variant, const struct toolchain *toolchains, size_t nr)
{
	bool found = !variant->releases[COMPILER_GCC] && !variant->releases[COMPILER_CLANG];

	for (const struct toolchain *each = toolchains; each < toolchains + nr; each++) {
		bool is_rust = each->compiler == COMPILER_RUSTC;

		if (each->release < variant->releases[each->compiler] ||
		    (is_rust && variant->not_with_rust) ||
		    ((is_rust || each->compiler == COMPILER_GO) && variant->needs_c_link))
			return false;
		found |= variant__is_for(variant, each);
	}
	return found;
}

const struct variant *variant__usual(const struct toolchain *toolchain, bool has_rust)
{
	const struct toolchain toolchains[] = { *toolchain, { .compiler = COMPILER_RUSTC } };
	const struct variant *variant = variants;

	while (variant->for_cxx || !variant__suits(variant, toolchains, 1 + has_rust))
		variant++;
	return variant;
}

unsigned int variant__traits(const struct variant *variant)
{
	/* A layout is recorded on the final build, so that keeps its LTO. */
	return variant->traits | TRAIT_DISCRIMINATORS | TRAIT_V0_MANGLING |
	       (variant->layout ? TRAIT_LTO : 0);
}

void variant__add_flags(const struct variant *variant, const struct toolchain *toolchain,
			unsigned int recorded, struct texts *flags)
{
	/* The project's own options are weighed for each call, when the flags are used. */
	recorded &= RECORDED_TRAITS;
	flags__add(flags, toolchain, BUILD_PROFILED, variant__traits(variant) | recorded);
}
