/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_CURSOR_H
#define AUTOFDO_UTIL_BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>
#include "util/base/error.h"

/* This is the bounds-checked reader under every parser of a binary format. */

/*
 * A position in untrusted bytes. Borrows @path and @data; pos <= size.
 * Each call returns 0, or -EBADMSG with @err set and the cursor unmoved.
 */
struct cursor {
	const char *path;
	const unsigned char *data;
	size_t size, pos;
	bool swap; /* fixed-size integers are in the other byte order */
};

static inline struct cursor cursor__over(const char *path, const void *data, size_t size)
{
	return (struct cursor){ .path = path, .data = data, .size = size };
}

static inline size_t cursor__left(const struct cursor *cur)
{
	return cur->size - cur->pos;
}

/* Point *@out at the next @nr items of @size bytes (not 0, maybe unaligned) and step past them. */
int cursor__take(struct cursor *cur, size_t nr, size_t size, const void **out, struct error *err);
int cursor__skip(struct cursor *cur, size_t size, struct error *err);
/* Make *@out a cursor over the @size bytes at offset @start of @cur. It keeps @cur's offsets. */
int cursor__slice(const struct cursor *cur, u64 start, u64 size, struct cursor *out,
		  struct error *err);

int cursor__u8(struct cursor *cur, u8 *out, struct error *err);
int cursor__u16(struct cursor *cur, u16 *out, struct error *err);
int cursor__u32(struct cursor *cur, u32 *out, struct error *err);
int cursor__u64(struct cursor *cur, u64 *out, struct error *err);
int cursor__uleb(struct cursor *cur, u64 *out, struct error *err);
int cursor__sleb(struct cursor *cur, s64 *out, struct error *err);
/* Point *@out at a NUL-terminated string, without copying it, and step past it. */
int cursor__string(struct cursor *cur, const char **out, struct error *err);

/* Report "PATH: byte POS: WHAT" and evaluate to -EBADMSG. */
#define cursor__fail(cur, err, fmt, ...) \
	error__set(err, -EBADMSG, "%s: byte %zu: " fmt, (cur)->path, (cur)->pos, ##__VA_ARGS__)

#endif
