/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_XALLOC_H
#define AUTOFDO_UTIL_BASE_XALLOC_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <linux/compiler.h>

/*
 * This gives libiberty's allocators: xmalloc(), xcalloc(), xrealloc(), xstrdup(), xstrndup()
 * and a few of the same kind. They end the program with a message when memory runs out, so they
 * never return NULL, and the containers in util/base use them. Check a size that comes from a file
 * against that file's length before you allocate it.
 */

/* The C library declares these already. */
#define HAVE_DECL_BASENAME 1
#define HAVE_DECL_ASPRINTF 1
#define HAVE_DECL_VASPRINTF 1
/* Both libiberty and the kernel's headers define this. */
#pragma push_macro("ARRAY_SIZE")
#undef ARRAY_SIZE
#include <libiberty/libiberty.h>
#undef ARRAY_SIZE
#pragma pop_macro("ARRAY_SIZE")

static inline void *xreallocarray(void *items, size_t nr, size_t size)
{
	size_t bytes;

	return xrealloc(items, __builtin_mul_overflow(nr, size, &bytes) ? SIZE_MAX / 2 : bytes);
}

/* libiberty's own two parse the format themselves, and crash or overflow on "%zu" and "%m". */
#define xasprintf xalloc__asprintf
#define xvasprintf xalloc__vasprintf
char *xasprintf(const char *fmt, ...) __printf(1, 2);
char *xvasprintf(const char *fmt, va_list args) __printf(1, 0);

/* Return what another library has just allocated, or end the program if that is NULL. */
static inline void *xnonnull(void *allocated)
{
	if (!allocated)
		xmalloc_failed(BUFSIZ);
	return allocated;
}

/* These open and close a stream that writes to memory, as open_memstream() describes. */
static inline FILE *xopen_memstream(char **data, size_t *size)
{
	return xnonnull(open_memstream(data, size));
}

static inline void xclose_memstream(FILE *fp)
{
	bool failed = ferror(fp);

	if (fclose(fp) || failed)
		xmalloc_failed(BUFSIZ);
}

#endif
