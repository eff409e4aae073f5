// SPDX-License-Identifier: GPL-2.0
#include "util/optimize/recipe/variant.h"

const struct variant variants[] = {
	{
		.name = "probes",
		.compiler = COMPILER_CLANG,
		.release = 16,
		.not_with_rust = true,
		.traits = TRAIT_PROBES | TRAIT_PLAIN_NAMES,
	},
	{
		.name = "early",
		.compiler = COMPILER_GCC,
		.release = 12,
		.for_cxx = true,
		.traits = TRAIT_EARLY_INLINING,
	},
	{ .name = "profile" },
	{
		.name = "flow-sensitive",
		.compiler = COMPILER_CLANG,
		.release = 16,
		.not_with_rust = true,
		.traits = TRAIT_FLOW_SENSITIVE | TRAIT_SPLIT_FUNCTIONS,
		.second_round = true,
	},
	{ .name = "loops", .compiler = COMPILER_GCC, .traits = TRAIT_LOOP_OPTIONS },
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

const struct variant *variant__usual(const struct toolchain *toolchain, bool has_rust)
{
	const struct toolchain toolchains[] = { *toolchain, { .compiler = COMPILER_RUSTC } };
	const struct variant *variant = variants;

	while (variant->for_cxx || !variant__suits(variant, toolchains, 1 + has_rust))
		variant++;
	return variant;
}

bool variant__shares_recording(const struct variant *a, const struct variant *b)
{
	return !((a->traits ^ b->traits) & ~TRAIT_LOOP_OPTIONS) && !a->second_round &&
	       !b->second_round && !a->layout && !b->layout;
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
	recorded &= TRAIT_CXX | TRAIT_COROUTINES | TRAIT_MISSED_CALLS;
	flags__add(flags, toolchain, BUILD_PROFILED, variant__traits(variant) | recorded);
}
