/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_DRIFT_SOURCE_TREE_H
#define AUTOFDO_UTIL_OPTIMIZE_DRIFT_SOURCE_TREE_H

#include "util/optimize/drift/function-text.h"

/* This finds a function in the project's present sources, and aligns its old lines with its new. */

struct source_file;

/* Set the public fields, and zero the rest. Each file is read once. */
struct source_tree {
	const char *root;
	/* Unless this is NULL, a function in one of its files is not found. */
	const struct strtab *unbuilt;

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
	u32 first_line, scope;
	struct line_hashes lines; /* Its new text. It borrows from the tree. */
	VEC(struct line_fate) fates; /* One for each old line. */
	double kept; /* The share of its lines of code that are still there. */
	/* It is under other conditions or in another scope now, so it may be a copy that is not used. */
	bool is_doubtful;
	bool has_moved_lines, has_new_code;
	bool has_new_flow; /* A line with a branch, a loop or a call has been added, removed or edited. */
};

/*
 * Fill the zeroed @fate. Then call vec__exit() on its ->fates. Unless @compiled is NULL, it has functions
 * of a build of the present sources, and so tells which of several definitions the compiler takes.
 */
void source_tree__find(struct source_tree *tree, const struct function_text *text,
		       const struct function_texts *compiled, struct function_fate *fate);
/* Append the path from ->root of each source file below it. Hidden folders are left out. */
void source_tree__list(struct source_tree *tree, struct texts *keys);
void source_tree__exit(struct source_tree *tree);

#endif
