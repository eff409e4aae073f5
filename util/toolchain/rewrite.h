/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_REWRITE_H
#define AUTOFDO_UTIL_TOOLCHAIN_REWRITE_H

#include "util/toolchain/call.h"
#include "util/optimize/recipe/variant.h"

/* This changes one compiler call so that its code can be recorded, or uses a profile. */

/* The new arguments are ->before, ->words and ->after. Set the first two members; zero the rest. */
struct rewrite {
	const struct call *call;
	const struct toolchain *toolchain;
	struct texts before; /* The project's own flags override these. */
	struct texts after;
	bool drops; /* Some of the call's words had to go, and ->words holds the rest. */
	struct texts words;
};

/* Each returns 0 or -ENOMEM. */

/* Give the code full debug information under its true paths, and a link a build id. */
int rewrite__for_recording(struct rewrite *rewrite, const struct variant *variant);
/* Use the profile at @path, with those of @flags that suit this call. */
int rewrite__for_profile(struct rewrite *rewrite, const char *path, const struct texts *flags);
void rewrite__exit(struct rewrite *rewrite);

#endif
