/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_FAT_LTO_H
#define AUTOFDO_UTIL_TOOLCHAIN_FAT_LTO_H

#include "util/toolchain/call.h"

/*
 * This keeps GCC's fat LTO objects usable by everyone. Such an object has machine code as well as
 * GCC's intermediate code, but any other release of GCC refuses to link it. So the sections with
 * the intermediate code are renamed, and a link that is to use them gets copies with the true names.
 * Clang's fat objects need none of this, as a linker ignores their bitcode unless it is asked.
 */

/* Rename those sections in the objects that the compile @call has written. */
int fat_lto__hide(const struct call *call, struct error *err);
/*
 * Copy those of the link's @inputs that have such sections into the new @folder, and have its
 * command line @argv name the copies. The paths in @inputs are absolute.
 *
 * GCC's LTO makes weak symbols strong, and may then inline a function that a program overrides. So
 * in a library (@is_shared), an object that exports such a symbol is linked by its machine code.
 */
int fat_lto__reveal(struct texts *argv, const struct texts *inputs, bool is_shared,
		    const char *folder, struct error *err);

#endif
