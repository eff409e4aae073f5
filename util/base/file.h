/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_FILE_H
#define AUTOFDO_UTIL_BASE_FILE_H

#include <stddef.h>
#include "util/base/error.h"

/* This opens and reads files whose paths or contents cannot be trusted. */

/*
 * Open @path for reading only if it is a regular file, so that an untrusted
 * path cannot block on a pipe or touch a device. Returns a descriptor or -errno.
 */
int file__open_regular(const char *path, struct error *err);

/*
 * Read all of @path, which may be a pipe or a sysfs file, into memory that the
 * caller frees. A NUL follows the *@size bytes. Over @limit bytes is -EFBIG.
 */
int file__read(const char *path, size_t limit, char **data, size_t *size, struct error *err);

/* Where sysfs and procfs are: $SYSFS_PATH and $PROCFS_PATH move them. */
const char *sysfs__root(void);
const char *procfs__root(void);

/*
 * Return the text of the sysfs or procfs file whose path is formatted from @fmt, without trailing
 * white space, for the caller to free; or NULL with errno set.
 */
char *file__read_text(const char *fmt, ...) __printf(1, 2);

#endif
