/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_ADDR_SPACE_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_ADDR_SPACE_H

#include "util/perfdata/datafile.h"

/*
 * This follows the mappings of a recording's processes, to turn a sampled address into a binary and
 * an offset in its file.
 */

enum image_kind {
	IMAGE_FILE,
	IMAGE_KERNEL,
	IMAGE_MODULE,
	IMAGE_MEMORY, /* code with no file: generated, or the vDSO */
};

/* Something that was mapped, as the recording names it. */
struct image {
	enum image_kind kind;
	const char *path;
	const char *anchor; /* for the kernel, the symbol that offsets count from */
	struct build_id id;
	struct recorded_inode inode; /* of its first mapping that gave one */
	bool replaced; /* mappings with no id had several inodes, so maybe several builds */
};

/* @addr is at the place @addr + @shift (see runs.h) if @addr - @start < @size. */
struct map {
	u64 start, size, shift;
};

/* One process's code, or the kernel's. */
struct addr_space {
	VEC(struct map) maps; /* sorted and disjoint */
	u32 program; /* the binary that was mapped first, or 0 */
	long threads; /* known to be alive, less one */
	u64 last_used; /* in exits so far */
};

/* The address spaces of a recording, as they are at the record being read. Zeroed is empty. */
struct addr_spaces {
	VEC(struct image) images; /* binary number N is images.v[N - 1] */
	struct addr_space kernel;
	struct hashmap processes, image_index;
	struct strtab strings;
	u64 exits;
};

/* These return 0 or -ENOMEM. */
int addr_spaces__map(struct addr_spaces *spaces, const struct mapping *mapping);
int addr_spaces__change(struct addr_spaces *spaces, enum task_change change, u32 pid, u32 parent);
void addr_spaces__exit(struct addr_spaces *spaces);

/* NULL for a process of which nothing is known. */
const struct addr_space *addr_spaces__process(struct addr_spaces *spaces, u32 pid);
/* The map that holds @addr, or NULL. @space may be NULL. */
const struct map *addr_space__find(const struct addr_space *space, u64 addr);

#endif
