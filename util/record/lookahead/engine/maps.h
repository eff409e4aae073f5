/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_MAPS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_MAPS_H

#include <limits.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/types.h>
#include "util/base/vec.h"
#include "util/record/session/vma.h"

/* The kernel's struct procmap_query, which older headers lack. */
struct map_query {
	u64 size, query_flags, addr;
	u64 start, end, flags, page_size, offset, inode;
	u32 major, minor, name_size, build_id_size;
	u64 name, build_id;
};
#define MAP_QUERY _IOWR('f', 17, struct map_query)

/* A thread's mappings as they are during one run. Zero-initialize it. */
struct maps {
	int fd;
	VEC(struct vma) found;
	/* Before Linux 6.11 the kernel cannot be asked for one mapping, so all are read. */
	bool no_query;
	VEC(char) text;
	u64 read_ns; /* the CPU time that the last reading took */
};

/* Forget the mappings seen so far. @fd, which is borrowed, is /proc/TID/maps. */
void maps__reset(struct maps *maps, int fd);
void maps__exit(struct maps *maps);

/* The mapping that holds @addr, valid until the next call, or NULL. */
const struct vma *maps__find(struct maps *maps, u64 addr);
/* Its path or the kernel's name for it; empty if it has none. */
void maps__name(struct maps *maps, const struct vma *map, char name[PATH_MAX]);

#endif
