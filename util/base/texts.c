// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include "util/base/texts.h"

static __printf(3, 0) void texts__append(struct texts *texts, bool once, const char *fmt,
					 va_list args)
{
	char *added = xvasprintf(fmt, args);

	vec__reserve(texts, 1);
	if (once && texts__has(texts, added))
		free(added);
	else
		texts->v[texts->nr++] = added;
}

void texts__add(struct texts *texts, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	texts__append(texts, false, fmt, args);
	va_end(args);
}

void texts__add_once(struct texts *texts, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	texts__append(texts, true, fmt, args);
	va_end(args);
}

bool texts__has(const struct texts *texts, const char *text)
{
	vec__for_each(texts, each)
		if (!strcmp(*each, text))
			return true;
	return false;
}

void texts__exit(struct texts *texts)
{
	vec__for_each(texts, text)
		free(*text);
	vec__exit(texts);
}
