/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_MAPS_H
#define AUTOFDO_UTIL_LOOKAHEAD_MAPS_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>
#include "util/base/hashmap.h"
#include "util/base/vec.h"

struct mapping {
	u64 start, end, offset, inode;
	u32 major, minor;
	u32 flags; /* MAPPING_* */
	u32 name; /* where it is in ->text, if that is in use */
};

/* The first four are the kernel's. */
enum {
	MAPPING_READ = 1,
	MAPPING_WRITE = 2,
	MAPPING_EXEC = 4,
	MAPPING_SHARED = 8,
	MAPPING_DEVICE = 16, /* or anything else that is not plain memory */
};

/* A thread's mappings as they are during one run. Zeroed is ready. */
struct maps {
	pid_t tid;
	int fd;
	VEC(struct mapping) found;
	/* Before Linux 6.11 the kernel cannot be asked for one mapping, so all are read. */
	bool no_query;
	VEC(char) text;
	struct hashmap is_device; /* by device and inode */
};

/* Forget the mappings seen so far. @fd, which is borrowed, is /proc/@tid/maps. */
void maps__reset(struct maps *maps, pid_t tid, int fd);
void maps__exit(struct maps *maps);

/* The mapping that holds @addr, valid until the next call, or NULL. */
const struct mapping *maps__find(struct maps *maps, u64 addr);
/* Its path or the kernel's name for it; empty if it has none. */
void maps__name(struct maps *maps, const struct mapping *map, char name[PATH_MAX]);

#endif
