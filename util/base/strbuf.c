// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include "util/base/quote.h"
#include "util/base/strbuf.h"

void strbuf__addf(struct strbuf *buf, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	/* The final NUL is stored, but not counted. */
	vec__append(buf, text, strlen(text) + 1);
	buf->nr--;
	free(text);
}

void strbuf__add_quoted(struct strbuf *buf, const char *word)
{
	size_t size;
	char *text;
	FILE *fp = xopen_memstream(&text, &size);

	quote__shell(fp, word);
	xclose_memstream(fp);
	strbuf__addf(buf, "%s", text);
	free(text);
}

char *strbuf__detach(struct strbuf *buf)
{
	char *text = xstrdup(strbuf__str(buf));

	strbuf__exit(buf);
	return text;
}
