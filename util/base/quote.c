// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistr.h>
#include "util/base/quote.h"

/* Print @text as UTF-8, with control characters and those in @special formatted by @escape. */
static void print_escaped(FILE *fp, const char *text, const char *special,
			  void (*escape)(FILE *, ucs4_t))
{
	for (size_t left = strlen(text); left;) {
		uint8_t utf8[6];
		ucs4_t ch;
		int len = u8_mbtouc(&ch, (const uint8_t *)text, left);

		text += len;
		left -= len;
		if (ch < ' ' || ch == 0x7f || (ch < 0x7f && strchr(special, (int)ch)))
			escape(fp, ch);
		else
			fwrite(utf8, u8_uctomb(utf8, ch, sizeof(utf8)), 1, fp);
	}
}

static void escape_json(FILE *fp, ucs4_t ch)
{
	fprintf(fp, ch == '"' || ch == '\\' ? "\\%c" : "\\u%04x", ch);
}

static void escape_html(FILE *fp, ucs4_t ch)
{
	fprintf(fp, ch == '\t' || ch == '\n' ? "%c" : "&#%u;", ch);
}

void quote__json(FILE *fp, const char *text)
{
	fputc('"', fp);
	print_escaped(fp, text, "\"\\<", escape_json);
	fputc('"', fp);
}

void quote__html(FILE *fp, const char *text)
{
	print_escaped(fp, text, "<>&\"'", escape_html);
}

void quote__terminal(FILE *fp, const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		fputc((*at < ' ' && *at != '\t') || *at == 0x7f ? '?' : *at, fp);
}

void quote__shell(FILE *fp, const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789-_./=:,+@%";

	if (*text && !text[strspn(text, plain)]) {
		fputs(text, fp);
		return;
	}
	fputc('\'', fp);
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\'", fp);
		fputc(*text, fp);
	}
	fputc('\'', fp);
}
