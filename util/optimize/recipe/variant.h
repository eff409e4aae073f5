/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RECIPE_VARIANT_H
#define AUTOFDO_UTIL_OPTIMIZE_RECIPE_VARIANT_H

#include "util/toolchain/flags.h"

/* This is the one table of the ways to build with a profile, in the order of their expected gain. */

#define PLAIN_VARIANT "plain"

/* What a variant orders, from a recording of the best build with a profile. */
enum layout {
	LAYOUT_NONE,
	LAYOUT_FUNCTIONS,
	LAYOUT_BLOCKS, /* The functions are ordered too. */
};

struct variant {
	const char *name;
	/* It is tried on a project that has this compiler, from this release. 0 means any. */
	enum compiler compiler;
	unsigned int release;
	bool not_with_rust; /* rustc cannot read its profile, and may share a binary with Clang. */
	bool for_cxx; /* Unless it is asked for by name, most sources must be C++. */

	/* A variant with a layout takes its profiles and flags from the best variant without one. */
	enum layout layout;
	unsigned int traits; /* These choose the flags of the recorded build and of the rebuild. */
	bool second_round; /* The first rebuild is recorded too, and that profile is the one used. */
};

/* It ends with a row that has no name. */
extern const struct variant variants[];

/* NULL if there is none of that name. */
const struct variant *variant__find(const char *name);
/* Whether to try @variant on a project that is built by these compilers. */
bool variant__suits(const struct variant *variant, const struct toolchain *toolchains, size_t nr);
/* The first variant that suits a project with just this compiler, and perhaps rustc. */
const struct variant *variant__usual(const struct toolchain *toolchain, bool has_rust);
/* Whether a profile that was recorded for @a serves @b too. */
bool variant__shares_recording(const struct variant *a, const struct variant *b);

/* Its ->traits, and those that all variants have. */
unsigned int variant__traits(const struct variant *variant);
/* Append the flags that use a profile, whose conversion found the traits @recorded. */
void variant__add_flags(const struct variant *variant, const struct toolchain *toolchain,
			unsigned int recorded, struct texts *flags);

#endif
