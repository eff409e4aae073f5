/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_VMA_H
#define AUTOFDO_UTIL_RECORD_SESSION_VMA_H

#include <linux/types.h>

/* This parses the lines of /proc/PID/maps. */

/* One mapping of a live process, as /proc/PID/maps gives it. */
struct vma {
	u64 start, end, offset, inode;
	u32 major, minor;
	u32 flags; /* VMA_* */
	u32 name; /* The mapping's name starts at this offset in the line that was parsed. */
};

/* As the kernel numbers them. */
enum {
	VMA_READ = 1,
	VMA_WRITE = 2,
	VMA_EXEC = 4,
	VMA_SHARED = 8,
};

/* Parse one line of /proc/PID/maps, which has no newline: 0 or -EINVAL. */
int vma__parse(struct vma *vma, const char *line);

#endif
