/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_TEXTS_H
#define AUTOFDO_UTIL_BASE_TEXTS_H

#include <stdbool.h>
#include <linux/compiler.h>
#include "util/base/vec.h"

/*
 * This is a list of strings, which it owns. The vec__ macros work on it. A zero-initialized list is
 * empty.
 */
struct texts {
	char **v;
	size_t nr, cap;
};

/* Append a formatted string. texts__add_once() skips one that the list has already. */
void texts__add(struct texts *texts, const char *fmt, ...) __printf(2, 3);
void texts__add_once(struct texts *texts, const char *fmt, ...) __printf(2, 3);
bool texts__has(const struct texts *texts, const char *text);
void texts__exit(struct texts *texts);

#endif
