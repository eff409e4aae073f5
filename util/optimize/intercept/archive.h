/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_ARCHIVE_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_ARCHIVE_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>
#include "util/base/vec.h"

/* This lists the objects in an archive, and tells programs from other files. */

struct archive_member {
	char *name;
	off_t offset; /* Where its contents start in the file. */
	u64 digest;
};

struct archive {
	struct archive_member *v;
	size_t nr, cap;
};

/* Add the members of the archive @fd to the empty @archive. Any other file has none. */
void archive__read(struct archive *archive, int fd);
void archive__exit(struct archive *archive);

/* Whether @path is an executable or a shared library. */
bool is_program(const char *path);
bool is_library(const char *path);

#endif
