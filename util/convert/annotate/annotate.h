/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_ANNOTATE_ANNOTATE_H
#define AUTOFDO_UTIL_CONVERT_ANNOTATE_ANNOTATE_H

#include "util/base/messages.h"
#include "util/convert/annotate/main-producer.h"

/*
 * This turns counts by address into a source-level profile. Each compiler looks counts up in its
 * own way, so they are placed where that compiler will look.
 */

/* The compiler that a profile is for. */
struct annotate_target {
	enum profile_format format; /* 0 asks annotate__choose() to pick. */
	unsigned int gcc; /* The release that will read a gcov file; 0 asks for a pick too. */
	enum compiler
		built_by; /* Unless 0, go by this compiler's code, even if it is not the most. */
	bool any_gcov; /* Asks annotate__choose() for gcov, in the version that suits. */
	bool base_names; /* Name source files without their folders. */
	bool raw; /* Count as llvm-profgen and create_gcov do, for no compiler in particular. */

	struct producer build; /* How the sampled code was built; set by annotate__choose(). */
};

/* Where the counts went, in units of count times bytes of code. */
struct annotate_stats {
	u64 placed; /* in code that has a line or a probe */
	u64 no_debuginfo; /* in code that the debug information does not cover */
	u64 uncalled; /* in functions, other than main, that were seen called at most once */
	u64 unfindable; /* in functions whose names the compiler cuts short when it looks for them */
};

/*
 * Complete @target, which holds what the user asked for, from the compiler that built
 * the code with most of @counts (with NULL, the most code). Loads @binary; fails if it
 * has no debug information.
 */
int annotate__choose(struct annotate_target *target, struct binary *binary,
		     const struct counts *counts, struct error *err);
/* After that, warn if the compiler that built @path will refuse or misread what was asked for. */
void annotate__warn_of_mismatch(const struct annotate_target *target, const char *path,
				struct messages *messages);

/*
 * Fill the empty @profile from @counts; profile__fit() and profile__write() come next.
 * Fails, with the cause and the cure, rather than give an empty profile. @stats may be NULL.
 */
int annotate__profile(struct profile *profile, struct binary *binary, const struct counts *counts,
		      const struct annotate_target *target, struct annotate_stats *stats,
		      struct error *err);

/*
 * Fill the empty @outline with every line or probe that a profile of @binary could have, at count
 * 0. It covers only the outermost functions that @like has too.
 */
int annotate__outline(struct profile *outline, struct binary *binary, const struct profile *like,
		      const struct annotate_target *target, struct error *err);

/*
 * Find the first source line of the function that a profile calls @name, even if @binary has it
 * only inlined. Call annotate__outline() first. *@path belongs to @binary.
 */
bool annotate__source(const struct binary *binary, const struct profile_name *name,
		      const char **path, unsigned int *line);

/* The usual ending of the profile's file name: ".afdo" or ".prof". */
const char *annotate__suffix(const struct annotate_target *target);
/*
 * Append the flags that use the profile at @path, and advice on how to get a better one. The traits
 * that @stats shows are added to @target.
 */
void annotate__describe_use(struct annotate_target *target, const struct annotate_stats *stats,
			    const char *path, struct texts *flags, struct texts *advice);

#endif
