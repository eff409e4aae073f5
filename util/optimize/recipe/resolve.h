/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RECIPE_RESOLVE_H
#define AUTOFDO_UTIL_OPTIMIZE_RECIPE_RESOLVE_H

#include "util/optimize/recipe/result.h"
#include "util/toolchain/rewrite.h"

/* This says what a recipe gives one compiler call. The launcher and `export` both go by it. */

/* Whether a call got a profile or, if not, why. */
enum resolved {
	RESOLVED_NOT_SAMPLED, /* There is no result, or the training did not run this code. */
	RESOLVED_PROFILED,
	RESOLVED_OTHER_RELEASE, /* It got a profile that was made with another release. */
	RESOLVED_MOVED, /* It got its profile, whose static functions are named after other paths. */
	RESOLVED_NOT_APPLIED, /* It got its profile, but its object shows that the compiler did not use that. */
	RESOLVED_OTHER_COMPILER, /* Its profile is for another compiler. */
	RESOLVED_UNLISTED, /* The manifest does not have its sources. */
	RESOLVED_UNOPTIMIZED,
	RESOLVED_OWN_PROFILE, /* The project makes, uses or forbids a profile, or measures coverage. */
	RESOLVED_OTHER_TARGET, /* Its code is not for a Linux program; it may be for BPF or a GPU. */
	RESOLVED_TOO_HARD, /* We cannot tell what our flags would do to it. */
	NR_RESOLVED,
};

/* The name of @outcome in JSON, such as "other-target". */
const char *resolved__name(enum resolved outcome);

struct resolver {
	const struct result *result; /* has passed result__stamp(); zero-initialized for none */
	const char *folder; /* of that result */
	u64 profiles; /* Unless 0, every call gets these profiles, whatever its files are. */
	const struct variant *recorded; /* what the build will be recorded for, or NULL */
	bool for_symbols; /* The build keeps its symbols. Unless ->recorded, it is a release. */
	const char *root; /* the project's folder */
	const char *work; /* a scratch folder, which all calls of one build may share */
	/* Set *@name to the path by which the compiler or linker is to open the file or folder @path. */
	int (*name_file)(void *ctx, const char *path, struct path *name, struct error *err);
	void *ctx;
};

/* A zero-initialized resolution changes nothing. */
struct resolution {
	enum resolved outcome;
	struct rewrite rewrite; /* the new arguments and environment */
	struct texts names; /* all that ->name_file() gave */
	bool adds_lto;
	struct call call_with_lto; /* With that, ->rewrite has this shallow copy of the call. */
	struct path bolt_profile; /* Unless it is empty, BOLT is to lay out what the call links. */
	const char *omission; /* Why a stage of the result could not be applied, or NULL. */
};

/*
 * Fill the zeroed @resolution for @call, which makes code and is no check. It runs @program, which
 * is @toolchain, in the current folder. With no @program, the linker is taken from
 * the options alone. @resolution borrows @call and @toolchain.
 */
int resolver__resolve(const struct resolver *resolver, const char *program,
		      const struct toolchain *toolchain, const struct call *call,
		      struct resolution *resolution, struct error *err);

/* After the call has succeeded, take the names of our files out of its dependency file. */
int resolution__finish(const struct resolution *resolution, struct error *err);
void resolution__exit(struct resolution *resolution);

#endif
