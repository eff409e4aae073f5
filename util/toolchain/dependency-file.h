/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_DEPENDENCY_FILE_H
#define AUTOFDO_UTIL_TOOLCHAIN_DEPENDENCY_FILE_H

#include "util/base/texts.h"

/*
 * This edits the Makefile in which a linker or rustc lists the files that it read. A build system
 * would miss our temporary files there, and run the call again in every build.
 */

/* Remove @names from the file @path, if it exists. It keeps its date, which Cargo goes by. */
int dependency_file__remove(const char *path, const struct texts *names, struct error *err);

/* The same after a link with LTO: remove its temporary objects, and @prefix from the start of paths. */
int dependency_file__undo_lto(const char *path, const char *prefix, struct error *err);

#endif
