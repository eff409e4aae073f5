/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_BUILD_ID_H
#define AUTOFDO_UTIL_SYMBOL_BUILD_ID_H

#include <limits.h>
#include <stdbool.h>
#include <linux/types.h>

/* This compares and prints build ids. */

#define BUILD_ID_MAX 64
#define RECORDED_ID_SIZE 20 /* perf.data has room for this much of one */
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX + 1)

/* A size of 0 means that there is none. */
struct build_id {
	u8 size;
	u8 data[BUILD_ID_MAX];
};

/*
 * Return whether @recorded is a file's @id as perf stores it: cut, or padded with zeros, to 20
 * bytes.
 */
bool build_id__matches(const struct build_id *id, const struct build_id *recorded);
/* In hex; returns @text. */
const char *build_id__text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
/* The id of the ELF file at @path. False, with a size of 0, if it has none or cannot be read. */
bool build_id__read(struct build_id *id, const char *path);
/* Write the path of perf's build-id cache to @folder, and return that. */
const char *build_id__cache_folder(char folder[PATH_MAX]);

#endif
