/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_DRIFT_LINE_HASHES_H
#define AUTOFDO_UTIL_OPTIMIZE_DRIFT_LINE_HASHES_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>
#include "util/base/vec.h"

/*
 * This reduces a source file to a short hash of each line, by which its code is found again after
 * edits. White space, comments and the contents of strings do not count. A line with no code has 0.
 */

/* This bit of a hash is set if the line has a branch, a loop or a call. */
#define LINE_HAS_FLOW 1

/* A zero-initialized list is empty. The vec__ macros work on it. */
struct line_hashes {
	u32 *v;
	size_t nr, cap;
};

/* Fill the empty @lines from the @text of a file in C, C++, Rust or Go. */
void line_hashes__from_text(struct line_hashes *lines, const char *text);
/* The same for a file. Returns false if it cannot be read. */
bool line_hashes__read(struct line_hashes *lines, const char *path);

/* Print them as one word, which line_hashes__parse() reads. That returns false for any other. */
void line_hashes__print(const struct line_hashes *lines, FILE *fp);
bool line_hashes__parse(struct line_hashes *lines, const char *word);

#endif
