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

/* A mapped file or region, as the recording names it. */
struct image {
	enum image_kind kind;
	const char *path;
	const char *anchor; /* The kernel's offsets count from this symbol. */
	struct build_id id;
	struct recorded_inode inode; /* It comes from the first mapping that gave one. */
	/* It has no build id, and another file was later mapped by its path. Its build is unknown. */
	bool replaced;
	u32 earlier; /* This is the binary number of the file that it replaced, or 0. */
};

/* Adding @shift to an address in [@start, @start + @size) gives its place (see runs.h). */
struct map {
	u64 start, size, shift;
};

/* The executable mappings of one process, or of the kernel. */
struct addr_space {
	VEC(struct map) maps; /* sorted and disjoint */
	u32 program; /* the binary that was mapped first, or 0 */
	long threads; /* This is one less than the number of threads known to be alive. */
	u64 last_used; /* This is the value of addr_spaces.exits at the last look-up. */
};

/* The address spaces of a recording, as they are at the record being read. Start with zeros. */
struct addr_spaces {
	VEC(struct image) images; /* binary number N is images.v[N - 1] */
	struct addr_space kernel;
	struct hashmap processes, image_index;
	struct strtab strings;
	u64 exits;
};

/* Apply a mapping record, or a fork, exec or exit record. */
void addr_spaces__map(struct addr_spaces *spaces, const struct mapping *mapping);
void addr_spaces__change(struct addr_spaces *spaces, enum task_change change, u32 pid, u32 parent);
void addr_spaces__exit(struct addr_spaces *spaces);

/* Return the address space of @pid, or NULL if no record has mentioned it. */
const struct addr_space *addr_spaces__process(struct addr_spaces *spaces, u32 pid);
/* Return the map that holds @addr, or NULL. @space may be NULL. */
const struct map *addr_space__find(const struct addr_space *space, u64 addr);

#endif
