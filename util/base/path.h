/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_PATH_H
#define AUTOFDO_UTIL_BASE_PATH_H

#include <limits.h>
#include <stdbool.h>
#include <linux/types.h>
#include "util/base/texts.h"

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

/* Replace @to, whole or not at all, by a copy of @from with its times and permissions. */
int path__copy(const char *from, const char *to, struct error *err);
/* The same for a new file, which also gets the owner of @from where that is allowed. */
int path__clone(const char *from, const char *to, struct error *err);
/* Write or read a list of texts, each of which ends with a NUL. The second is false if it fails. */
int path__write_list(const char *path, const struct texts *list, struct error *err);
bool path__read_list(const char *path, struct texts *list);
/* Remove the last part of @path, which is absolute. False if it is the root already. */
bool path__go_up(struct path *path);
/* Make the folder @path and those above it. */
int path__make_folder(const char *path, struct error *err);
/* Remove a folder of our own with all that it holds. */
void path__remove_folder(const char *path);
/* The CRC-32 of a file. That of a @text file leaves out carriage returns. */
int path__checksum(const char *path, bool text, u32 *crc, struct error *err);
/* A checksum of bytes, or of a whole file, that is quick to take. A file that cannot be read has 0. */
u64 digest__of_bytes(const void *data, size_t size);
u64 digest__of_file(const char *path);

static inline bool digest__has_size(u64 digest, u64 size)
{
	return digest >> 32 == (u32)(size + 1);
}

#endif
