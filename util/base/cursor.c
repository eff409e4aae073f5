// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <string.h>
#include "util/base/cursor.h"

static int cursor__cut_short(const struct cursor *cur, struct error *err)
{
	return error__set(err, -EBADMSG, "%s: cut short after byte %zu; copy or make it again",
			  cur->path, cur->pos);
}

int cursor__take(struct cursor *cur, size_t nr, size_t size, const void **out, struct error *err)
{
	/* Divide: @nr comes from the file, so nr * size can wrap. */
	if (nr > cursor__left(cur) / size)
		return cursor__cut_short(cur, err);

	*out = cur->data + cur->pos;
	cur->pos += nr * size;
	return 0;
}

int cursor__skip(struct cursor *cur, size_t size, struct error *err)
{
	const void *ignored;

	return cursor__take(cur, size, 1, &ignored, err);
}

int cursor__slice(const struct cursor *cur, u64 start, u64 size, struct cursor *out,
		  struct error *err)
{
	if (start > cur->size || size > cur->size - start)
		return cursor__cut_short(cur, err);

	*out = *cur;
	out->pos = start;
	out->size = start + size;
	return 0;
}

#define DEFINE_CURSOR_INT(type, swapped)                                     \
	int cursor__##type(struct cursor *cur, type *out, struct error *err) \
	{                                                                    \
		type val;                                                    \
                                                                             \
		if (cursor__left(cur) < sizeof(val))                         \
			return cursor__cut_short(cur, err);                  \
		memcpy(&val, cur->data + cur->pos, sizeof(val));             \
		cur->pos += sizeof(val);                                     \
		*out = cur->swap ? (swapped) : val;                          \
		return 0;                                                    \
	}

DEFINE_CURSOR_INT(u8, (u8)val)
DEFINE_CURSOR_INT(u16, bswap_16(val))
DEFINE_CURSOR_INT(u32, bswap_32(val))
DEFINE_CURSOR_INT(u64, bswap_64(val))

static int cursor__leb(struct cursor *cur, bool is_signed, u64 *out, struct error *err)
{
	unsigned int shift = 0;
	size_t pos = cur->pos;
	u64 val = 0;
	u8 byte;

	do {
		if (pos == cur->size)
			return cursor__cut_short(cur, err);
		byte = cur->data[pos++];
		/* The tenth byte holds bit 63 alone, or its sign extension. */
		if (shift == 63 && byte && byte != (is_signed ? 0x7f : 1))
			return cursor__fail(cur, err,
					    "a number has over 64 bits; the file is damaged");
		val |= (u64)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);

	if (is_signed && shift < 64 && (byte & 0x40))
		val |= ~0ULL << shift;
	cur->pos = pos;
	*out = val;
	return 0;
}

int cursor__uleb(struct cursor *cur, u64 *out, struct error *err)
{
	return cursor__leb(cur, false, out, err);
}

int cursor__sleb(struct cursor *cur, s64 *out, struct error *err)
{
	return cursor__leb(cur, true, (u64 *)out, err);
}

int cursor__string(struct cursor *cur, const char **out, struct error *err)
{
	size_t left = cursor__left(cur);
	size_t len = left ? strnlen((const char *)cur->data + cur->pos, left) : 0;

	return cursor__take(cur, len + 1, 1, (const void **)out, err);
}
