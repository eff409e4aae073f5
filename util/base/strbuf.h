/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_STRBUF_H
#define AUTOFDO_UTIL_BASE_STRBUF_H

#include <linux/compiler.h>
#include "util/base/vec.h"

/* This is a string that grows as text is appended. A zero-initialized one is empty. */
struct strbuf {
	char *v;
	size_t nr, cap;
};

void strbuf__addf(struct strbuf *buf, const char *fmt, ...) __printf(2, 3);
/* Append @word, quoted for a POSIX shell where it must be. */
void strbuf__add_quoted(struct strbuf *buf, const char *word);
/* Hand the string to the caller, who frees it, and leave @buf empty. */
char *strbuf__detach(struct strbuf *buf);

static inline const char *strbuf__str(const struct strbuf *buf)
{
	return buf->nr ? buf->v : "";
}

static inline void strbuf__exit(struct strbuf *buf)
{
	vec__exit(buf);
}

#endif
