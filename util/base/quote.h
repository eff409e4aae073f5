/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_QUOTE_H
#define AUTOFDO_UTIL_BASE_QUOTE_H

#include <stdio.h>

/*
 * Print users' text (paths, symbols) so that it stays text. In JSON and HTML,
 * bytes that are not UTF-8 become U+FFFD.
 */

/* A JSON string, with its quotes. It is also safe inside an HTML <script>. */
void quote__json(FILE *fp, const char *text);
/* HTML character data, or the inside of a quoted attribute. */
void quote__html(FILE *fp, const char *text);
/* For a terminal: control characters but tab become "?". */
void quote__terminal(FILE *fp, const char *text);
/* One word for a POSIX shell, byte for byte; quoted only where it must be. */
void quote__shell(FILE *fp, const char *text);

#endif
