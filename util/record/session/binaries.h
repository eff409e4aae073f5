/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_BINARIES_H
#define AUTOFDO_UTIL_RECORD_SESSION_BINARIES_H

#include <stdio.h>
#include <perf/event.h>
#include "util/base/messages.h"
#include "util/base/strtab.h"
#include "util/symbol/build-id.h"

/*
 * The binaries that a recording's tasks have mapped, and their build ids. A zero-initialized one is
 * empty.
 */
struct binaries {
	struct strtab paths;
	VEC(struct mapped_binary) list;
	struct hashmap
		seen; /* (path, part of the build id or the inode) -> 1 + its place in ->list */
	unsigned int nr_held;
};

/* Note the file of an executable mapping, while it is still likely to be the one mapped. */
void binaries__add_mapping(struct binaries *binaries, const struct perf_record_mmap2 *map);
/* The same for a record of our own making, which gets the build id in place of its inode. */
void binaries__identify(struct binaries *binaries, struct perf_record_mmap2 *map);
/* Note the kernel or a module. */
void binaries__add_kernel_id(struct binaries *binaries, const char *name,
			     const struct build_id *id);
/* The same for one whose ELF notes are in the sysfs file @notes. */
void binaries__add_kernel(struct binaries *binaries, const char *name, const char *notes);

/* Write the BUILD_ID section of the header. */
void binaries__write_ids(const struct binaries *binaries, FILE *fp);
/*
 * Copy the binaries that are not at their paths, being replaced, deleted or in a container,
 * into perf's build-id cache, where the converter and perf look for them. Each is copied once.
 */
void binaries__rescue(struct binaries *binaries, struct messages *messages);
void binaries__exit(struct binaries *binaries);

#endif
