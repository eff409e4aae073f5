/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_WORDS_H
#define AUTOFDO_UTIL_BASE_WORDS_H

#include <stdio.h>
#include "util/base/texts.h"

/*
 * This reads and writes lists of words in the syntax of GCC's and Clang's response files: white
 * space separates them, and quotes or a backslash keep it in a word.
 */

/* Append the words of @text. */
void words__split(struct texts *words, const char *text);
/* The same for rustc's response files, which have one word a line, and no quoting. */
void words__split_lines(struct texts *words, const char *text);
/* Append each word of @list, which ends with NULL and may be NULL itself. */
void words__add(struct texts *words, const char *const *list);
/* Append all the words of @more. */
void words__append(struct texts *words, const struct texts *more);
/* Return @words as execv() wants them, with a final NULL that the list does not count. */
char **words__argv(struct texts *words);

/* Write @word so that words__split() reads it back. The caller separates words. */
void word__print(FILE *fp, const char *word);

/* A list for words__add(). */
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
/*
 * Return whether @word matches one of the shell @patterns, a list that ends with NULL and may be
 * NULL.
 */
bool word__matches(const char *word, const char *const *patterns);

#endif
