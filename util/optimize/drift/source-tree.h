/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_DRIFT_SOURCE_TREE_H
#define AUTOFDO_UTIL_OPTIMIZE_DRIFT_SOURCE_TREE_H

#include "util/optimize/drift/function-text.h"

/* This finds a function in the project's present sources, and aligns its old lines with its new. */

struct source_file;

/* Set the public fields, and zero the rest. Each file is read once. */
struct source_tree {
	const char *root;
	const struct strtab
		*unbuilt; /* Unless NULL, a function in one of these files is not found. */

	/* private */
	struct strtab keys; /* The id of a key indexes ->files. */
	VEC(struct source_file *) files;
	bool is_listed; /* ->keys has all the source files below ->root. */
};

/* What has become of one line of a function. */
struct line_fate {
	enum {
		LINE_REMOVED,
		LINE_EDITED,
		LINE_KEPT
	} state;
	u32 offset; /* From the function's new first line. An edited line has that of its replacement. */
};

/* Where a function is now. */
struct function_fate {
	const char *key; /* It is NULL if the function was not found, and the rest is then unset. */
	u32 first_line;
	struct line_hashes lines; /* Its new text. It borrows from the tree. */
	VEC(struct line_fate) fates; /* One for each old line. */
	double kept; /* The share of its lines of code that are still there. */
	bool has_moved_lines, has_new_code;
	bool has_new_flow; /* A line with a branch, a loop or a call has been added, removed or edited. */
};

/* Fill the zeroed @fate. Then call vec__exit() on its ->fates. */
void source_tree__find(struct source_tree *tree, const struct function_text *text,
		       struct function_fate *fate);
/* Append the path from ->root of each source file below it. Hidden folders are left out. */
void source_tree__list(struct source_tree *tree, struct texts *keys);
void source_tree__exit(struct source_tree *tree);

#endif
