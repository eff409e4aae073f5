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
/*
 * These bits hold the sum of a hash of each condition, such as an #ifdef, under which the line is
 * compiled. Which conditions hold is not known, so the same text under other ones may be dead code.
 */
#define LINE_CONDITIONS 0xfff00000

static inline u32 line__text(u32 hash)
{
	return hash & ~LINE_CONDITIONS;
}

/* A zero-initialized list is empty. The vec__ macros work on it. */
struct line_hashes {
	u32 *v;
	size_t nr, cap;
};

/* For each line, how many braces are open at its end. */
struct brace_depths {
	int *v;
	size_t nr, cap;
};

/* How many lines the function at the index @start has, up to its closing brace and at most @most. */
size_t brace_depths__function_length(const struct brace_depths *depths, size_t start, size_t most);

/* A hash of the lines that open the namespaces, classes and blocks around the index @start; or 0. */
u32 line_hashes__scope(const struct line_hashes *lines, const struct brace_depths *depths,
		       size_t start);

/* Return the text of the source file @path, for the caller to free; or NULL. */
char *source__read(const char *path);
/* Fill the empty @lines and @depths from a @text in C, C++, Rust or Go. */
void line_hashes__from_text(struct line_hashes *lines, struct brace_depths *depths,
			    const char *text);

/* Print them as one word, which line_hashes__parse() reads. That returns false for any other. */
void line_hashes__print(const struct line_hashes *lines, FILE *fp);
bool line_hashes__parse(struct line_hashes *lines, const char *word);

#endif
