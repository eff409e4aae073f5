/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RECIPE_LAYOUT_H
#define AUTOFDO_UTIL_OPTIMIZE_RECIPE_LAYOUT_H

#include "util/toolchain/rewrite.h"

/*
 * This gives a compiler call the layout of a result: the order of each binary's functions and,
 * with Propeller, of their blocks. The project keeps its linker, so a result holds the order as a
 * list of names, and each link gets that in the form which its linker reads.
 */

/* Have the call's code carry what a recording for @variant needs: 0 or -ENOMEM. */
int layout__label(struct rewrite *rewrite, const struct variant *variant);
/* Have the call's blocks follow the file at @path: 0 or -ENOMEM. */
int layout__order_blocks(struct rewrite *rewrite, const char *path);
/*
 * Have the functions follow the names in the file @list, if the call of the compiler @program links
 * with a linker that can order them. The folder @work takes the linker's file.
 */
int layout__order_functions(struct rewrite *rewrite, const char *program, const char *list,
			    const char *work, struct error *err);

#endif
