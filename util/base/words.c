// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>
#include "util/base/words.h"

/* Not libiberty's buildargv(), whose rules for a backslash and for empty text vary by release. */
void words__split(struct texts *words, const char *text)
{
	char *word = xmalloc(strlen(text) + 1);

	for (;;) {
		char quote = 0, *end = word;

		while (isspace((unsigned char)*text))
			text++;
		if (!*text)
			break;
		for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
			if (*text == '\\' && text[1])
				*end++ = *++text;
			else if (*text == quote)
				quote = 0;
			else if (!quote && (*text == '"' || *text == '\''))
				quote = *text;
			else
				*end++ = *text;
		}
		*end = '\0';
		texts__add(words, "%s", word);
	}
	free(word);
}

void words__split_lines(struct texts *words, const char *text)
{
	while (*text) {
		const char *end = strchrnul(text, '\n');

		texts__add(words, "%.*s", (int)strcspn(text, "\r\n"), text);
		text = end + !!*end;
	}
}

void words__add(struct texts *words, const char *const *list)
{
	while (list && *list)
		texts__add(words, "%s", *list++);
}

void words__append(struct texts *words, const struct texts *more)
{
	vec__for_each(more, word)
		texts__add(words, "%s", *word);
}

char **words__argv(struct texts *words)
{
	vec__reserve(words, 1);
	words->v[words->nr] = NULL;
	return words->v;
}

void word__print(FILE *fp, const char *word)
{
	if (!*word)
		fputs("''", fp);
	for (; *word; word++) {
		if (isspace((unsigned char)*word) || strchr("\\'\"", *word))
			fputc('\\', fp);
		fputc(*word, fp);
	}
}

bool word__matches(const char *word, const char *const *patterns)
{
	for (; patterns && *patterns; patterns++)
		if (!fnmatch(*patterns, word, 0))
			return true;
	return false;
}
