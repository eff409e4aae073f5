/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_MD5_H
#define AUTOFDO_UTIL_BASE_MD5_H

#include <endian.h>
#include <stddef.h>
#include <linux/types.h>

/* This gives the hash by which LLVM knows a function's name. */

/* In libiberty, whose package leaves out the header. */
void *md5_buffer(const char *buffer, size_t len, void *digest);

/* Return the first 8 bytes of the MD5 digest of @text, as a little-endian number. */
static inline u64 md5__low64(const char *text, size_t len)
{
	u64 digest[2];

	md5_buffer(text, len, digest);
	return le64toh(digest[0]);
}

#endif
