/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_QUOTE_H
#define AUTOFDO_UTIL_BASE_QUOTE_H

#include <stdio.h>

/* Print users' text (paths, symbols) so that it stays text. */

/* A JSON string, also safe inside an HTML <script>. Bytes that are not UTF-8 become U+FFFD. */
void quote__json(FILE *fp, const char *text);
/* For a terminal: control characters but tab become "?". */
void quote__terminal(FILE *fp, const char *text);
/* One word for a POSIX shell, byte for byte; quoted only where it must be. */
void quote__shell(FILE *fp, const char *text);

#endif
