/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_PATH_H
#define AUTOFDO_UTIL_BASE_PATH_H

#include <limits.h>
#include <stdbool.h>
#include <linux/types.h>
#include "util/base/error.h"

/* This forms paths, and copies and removes the files that they name. */

struct path {
	char str[PATH_MAX];
};

/* A path that is too long comes out empty, which names no file. */
struct path path__format(const char *fmt, ...) __printf(1, 2);
/* @path from the root, with the links of its folder resolved. The file need not exist. */
struct path path__absolute(const char *path);
/* The rest of @path if it lies below @folder, or else NULL. */
const char *path__below(const char *path, const char *folder);
bool path__exists(const char *path);

/* Replace @to, whole or not at all, by a copy of @from with its mode and times. */
int path__copy(const char *from, const char *to, struct error *err);
/* Make the folder @path and those above it. */
int path__make_folder(const char *path, struct error *err);
/* Remove a folder of our own with all that it holds. */
void path__remove_folder(const char *path);
/* The CRC-32 of a file. That of a @text file leaves out carriage returns. */
int path__checksum(const char *path, bool text, u32 *crc, struct error *err);

#endif
