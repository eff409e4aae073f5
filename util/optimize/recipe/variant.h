/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RECIPE_VARIANT_H
#define AUTOFDO_UTIL_OPTIMIZE_RECIPE_VARIANT_H

#include "util/toolchain/flags.h"

/*
 * This is the one table of the ways to build with a profile, in the order in which they are tried.
 * The first rows each make a sampled profile. The others are stages, which add to the best build so far.
 */

#define PLAIN_VARIANT "plain"

/* The traits that a result takes from the conversion of its profile. */
#define RECORDED_TRAITS (TRAIT_FLOW_SENSITIVE | TRAIT_CXX | TRAIT_COROUTINES | TRAIT_MISSED_CALLS)

/* The stages that change how code is compiled. A set of them is an unsigned int. */
enum stage {
	STAGE_LTO = 1 << 0,
	STAGE_DIRECT_CALLS = 1 << 1,
	STAGE_INLINING = 1 << 2,
	STAGE_INSTRUMENTED = 1 << 3, /* The compiler's own counts take the place of the samples. */
};

/* The stages that order code, from a recording of the best build. A result has at most one. */
enum layout {
	LAYOUT_NONE,
	LAYOUT_FUNCTIONS,
	LAYOUT_BLOCKS, /* By Propeller. The functions are ordered too. */
	LAYOUT_BOLT,
};

struct variant {
	const char *name;
	/* The first release of each compiler that it is for. A row with none is for any compiler. */
	unsigned int releases[COMPILER_GO + 1];
	bool not_with_rust; /* rustc cannot read its profile, and may share a binary with Clang. */
	bool needs_c_link; /* The project may have neither Rust nor Go, whose compilers do the linking. */
	bool for_cxx; /* Unless it is asked for by name, most sources must be C++. */
	bool needs_test; /* It can break a program that relies on how it is linked. */
	bool is_quick; /* This stage is tried without --effort full. */

	enum stage stage;
	enum layout layout;
	unsigned int traits; /* These choose its flags. */
};

/* It ends with a row that has no name. */
extern const struct variant variants[];

#define variants__for_each(variant) \
	for (const struct variant *variant = variants; variant->name; variant++)

static inline bool variant__is_stage(const struct variant *variant)
{
	return variant->stage || variant->layout;
}

/* Whether it is a stage for which a further build must be trained. */
static inline bool variant__needs_training(const struct variant *variant)
{
	return variant->layout || variant->stage == STAGE_INSTRUMENTED;
}

/* NULL if there is none of that name. */
const struct variant *variant__find(const char *name);
/* Whether it names the compiler of @toolchain, and that is recent enough. */
bool variant__is_for(const struct variant *variant, const struct toolchain *toolchain);
/* Whether to try @variant on a project that is built by these compilers. */
bool variant__suits(const struct variant *variant, const struct toolchain *toolchains, size_t nr);
/* The first variant that suits a project with just this compiler, and perhaps rustc. */
const struct variant *variant__usual(const struct toolchain *toolchain, bool has_rust);

/* Its ->traits, and those that all variants have. */
unsigned int variant__traits(const struct variant *variant);
/* Append the flags that use a profile, whose conversion found the traits @recorded. */
void variant__add_flags(const struct variant *variant, const struct toolchain *toolchain,
			unsigned int recorded, struct texts *flags);

#endif
