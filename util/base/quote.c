// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistr.h>
#include "util/base/quote.h"

void quote__json(FILE *fp, const char *text)
{
	fputc('"', fp);
	for (size_t left = strlen(text); left;) {
		uint8_t utf8[6];
		ucs4_t ch;
		int len = u8_mbtouc(&ch, (const uint8_t *)text, left);

		text += len;
		left -= len;
		if (ch == '"' || ch == '\\')
			fprintf(fp, "\\%c", ch);
		else if (ch < ' ' || ch == 0x7f || ch == '<')
			fprintf(fp, "\\u%04x", ch);
		else
			fwrite(utf8, u8_uctomb(utf8, ch, sizeof(utf8)), 1, fp);
	}
	fputc('"', fp);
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
