/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_ERROR_H
#define AUTOFDO_UTIL_BASE_ERROR_H

#include <errno.h>
#include <linux/compiler.h>

/* This carries the cause of a failure from the code that finds it to the command. */

/* Why a call failed, and the way out, in words for the user. Only builtin/ prints it. */
struct error {
	int code; /* -errno */
	char msg[2048];
};

/* Record a failure and evaluate to @code, a -errno. @err may be NULL. "%m" is @code's text. */
#define error__set(err, code, ...)                       \
	({                                               \
		int __code = (code);                     \
		error__format(err, __code, __VA_ARGS__); \
		__code;                                  \
	})

/* The same for the C library call that has just failed. */
#define error__errno(err, ...) error__set(err, error__last(), __VA_ARGS__)

void error__format(struct error *err, int code, const char *fmt, ...) __printf(3, 4);
/* Add context before, or advice after, the message that @err holds. */
void error__prefix(struct error *err, const char *fmt, ...) __printf(2, 3);
void error__append(struct error *err, const char *fmt, ...) __printf(2, 3);

/* Return -errno, or -EIO if errno is 0. */
static inline int error__last(void)
{
	int code = -errno;

	return code < 0 ? code : -EIO;
}

#endif
