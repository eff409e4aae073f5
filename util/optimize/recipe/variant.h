/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RECIPE_VARIANT_H
#define AUTOFDO_UTIL_OPTIMIZE_RECIPE_VARIANT_H

#include "util/base/texts.h"
#include "util/toolchain/toolchain.h"

/* This is the one table of the ways to build with a profile, in the order of their expected gain. */

#define PLAIN_VARIANT "plain"

/* What a variant orders, from a recording of the best build with a profile. See layout.h. */
enum layout {
	LAYOUT_NONE,
	LAYOUT_FUNCTIONS,
	LAYOUT_BLOCKS, /* and functions */
};

struct variant {
	const char *name;
	/* It is tried on a project that has this compiler, from this release. 0 means any. */
	enum compiler compiler;
	unsigned int release;
	bool not_with_rust; /* rustc cannot read its profile, and may share a binary with Clang. */
	bool for_cxx; /* Unless it is asked for by name, most sources must be C++. */

	enum layout layout; /* With one, the rest is that build's. */

	/* How Clang labels code, in the recorded build and in the rebuild. */
	bool probes, flow_sensitive;
	bool early_inlining; /* GCC's recorded build gets early_inlining_flags. */
	bool second_round; /* The first rebuild is recorded too, and that profile is the one used. */

	/* Changes to the flags that `record` would print for ->compiler. */
	bool profiled_loops; /* GCC's loop passes stay as -fauto-profile sets them. */
	const char *const *more_flags; /* ends with NULL */
};

/* It ends with a row that has no name. */
extern const struct variant variants[];

/* NULL if there is none of that name. */
const struct variant *variant__find(const char *name);
/* Whether to try @variant on a project that is built by these compilers. */
bool variant__suits(const struct variant *variant, const struct toolchain *toolchains, size_t nr);
/* Whether a profile that was recorded for @a serves @b too. */
bool variant__shares_recording(const struct variant *a, const struct variant *b);

struct converted;

/* Append the flags that a build needs to be recorded, beside debug information: 0 or -ENOMEM. */
int variant__record_flags(const struct variant *variant, const struct toolchain *toolchain,
			  struct texts *flags);
/*
 * Append the flags of the rebuild, but for the one that names the profile: 0 or -ENOMEM. @profile,
 * unless NULL, is what the conversion of that profile gave.
 */
int variant__use_flags(const struct variant *variant, const struct toolchain *toolchain,
		       const struct converted *profile, struct texts *flags);
/* Append the flag that names the profile at @path: 0 or -ENOMEM. */
int variant__profile_flag(const struct toolchain *toolchain, const char *path, struct texts *flags);

#endif
