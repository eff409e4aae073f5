// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include "util/base/error.h"

static void error__vappend(struct error *err, const char *fmt, va_list args)
{
	size_t len = strlen(err->msg);

	errno = -err->code;
	vsnprintf(err->msg + len, sizeof(err->msg) - len, fmt, args);
}

void error__format(struct error *err, int code, const char *fmt, ...)
{
	/* Format apart, since an argument may be the old message. */
	struct error fresh = { .code = code };
	va_list args;

	if (!err)
		return;
	va_start(args, fmt);
	error__vappend(&fresh, fmt, args);
	va_end(args);
	*err = fresh;
}

void error__prefix(struct error *err, const char *fmt, ...)
{
	struct error old;
	va_list args;

	if (!err)
		return;
	old = *err;
	err->msg[0] = '\0';
	va_start(args, fmt);
	error__vappend(err, fmt, args);
	va_end(args);
	error__append(err, "%s", old.msg);
}

void error__append(struct error *err, const char *fmt, ...)
{
	va_list args;

	if (!err)
		return;
	va_start(args, fmt);
	error__vappend(err, fmt, args);
	va_end(args);
}
