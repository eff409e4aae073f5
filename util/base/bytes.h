/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_BYTES_H
#define AUTOFDO_UTIL_BASE_BYTES_H

#include <stdbool.h>
#include <linux/types.h>
#include "util/base/vec.h"

/* This is the growing buffer in which the writers of binary formats put a file together. */

/* The vec__ macros work on it. */
struct bytes {
	unsigned char *v;
	size_t nr, cap;
};

static inline void bytes__add(struct bytes *bytes, const void *data, size_t size)
{
	vec__append(bytes, data, size);
}

/* Append @number in ULEB128, which protocol buffers call a varint. */
static inline void bytes__add_uleb(struct bytes *bytes, u64 number)
{
	unsigned char buf[10];
	size_t len = 0;

	for (; number >= 0x80; number >>= 7)
		buf[len++] = number | 0x80;
	buf[len++] = number;
	bytes__add(bytes, buf, len);
}

#endif
