/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_TREE_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_TREE_H

#include <time.h>
#include "util/base/hashmap.h"
#include "util/base/texts.h"
#include "util/base/path.h"

/*
 * This makes an incremental build compile again, and finds out what it wrote.
 *
 * No build system knows that its objects depend on our flags. So for the time of a build, compiled
 * files are "expired": dated 1970, which makes them older than their sources. Those that the build
 * does not replace get their dates back, so a binary that came with the project is not harmed.
 * Cargo ignores the dates of its outputs, so those are renamed instead.
 */

struct tree_file {
	char *path;
	struct timespec mtime;
	bool is_program; /* or a shared library; otherwise an object or an archive */
	bool is_cargos;
};

struct tree_files {
	struct tree_file *v;
	size_t nr, cap;
};

/* Zeroed is empty. */
struct tree {
	struct texts roots; /* the absolute paths of the folders and files to look at */
	struct path scratch; /* a folder of our own, which is left out */
	struct hashmap current; /* the files that need no rebuild, by tree_file__key() */
	struct tree_files expired;
	struct hashmap before; /* all files, when they were expired */
};

/* Look at @path too, unless it lies in a folder that is covered: 0 or -ENOMEM. */
int tree__watch(struct tree *tree, const char *path);

/* Expire the compiled files that are not current. tree__restore() must follow, whatever the result. */
int tree__expire(struct tree *tree, struct error *err);
/* Undo that for the files that were not rebuilt. They stay in ->expired, and the others leave it. */
void tree__restore(struct tree *tree);
/* After that, list in @written what the build wrote, and make it current. */
int tree__find_written(struct tree *tree, struct tree_files *written, struct error *err);
/* Make the next build of any kind replace @file. */
void tree_file__discard(const struct tree_file *file);

/* The key of a file in ->current, which changes with its date. */
struct hashmap_entry tree_file__key(const struct tree_file *file);

void tree_files__exit(struct tree_files *files);
void tree__exit(struct tree *tree);

#endif
