/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_INSTRUMENTED_H
#define AUTOFDO_UTIL_TOOLCHAIN_INSTRUMENTED_H

#include "util/base/path.h"
#include "util/toolchain/rewrite.h"

/*
 * This is the compilers' own, instrumented PGO. The counts of a whole project are kept in one file.
 * For Clang that is its indexed profile. GCC has a .gcda file for each object, and finds it by the
 * object's absolute path. So those are kept in an archive, under names that hold in any checkout.
 *
 * Below, @keys has a name for each of the call's sources that does not depend on the checkout, and
 * @work is a scratch folder that all calls of one build share.
 */

/* Have the call's code write its counts into @work when it runs. A mere link takes no @keys. */
void instrumented__generate(struct rewrite *rewrite, const struct texts *keys, const char *work);
/*
 * Only instrumented code tells Clang's runtime where to write. A binary with none would write
 * default.profraw into the current folder. So add a little such code to a link by @program, and
 * return the object's path, or else an empty one.
 */
struct path instrumented__add_stub(struct rewrite *rewrite, const char *program, const char *work);
/* Remove the counts so far, such as those of tools that the build has run. */
void instrumented__reset(const char *work);
/* Write the counts to the file @path. @program is the compiler. */
int instrumented__collect(const char *work, const struct toolchain *toolchain, const char *program,
			  const char *path, struct error *err);

/*
 * Set *@counts to the file or the folder from which the call's compiler can read its part of the file
 * @path. Returns false if that has no counts for it.
 */
bool instrumented__unpack(const struct rewrite *rewrite, const struct texts *keys, const char *path,
			  const char *work, struct path *counts);
/* Have the call use those counts, which the compiler is to open as @name. */
void instrumented__use(struct rewrite *rewrite, const char *name);

#endif
