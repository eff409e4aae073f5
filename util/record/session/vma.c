// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include "util/record/session/vma.h"

int vma__parse(struct vma *vma, const char *line)
{
	char perms[4];
	int name = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &vma->start, &vma->end, perms, &vma->offset, &vma->major, &vma->minor,
		   &vma->inode, &name) != 7)
		return -EINVAL;
	vma->name = name;
	vma->flags = 0;
	for (int i = 0; i < 4; i++)
		vma->flags |= (perms[i] == "rwxs"[i]) << i;
	return 0;
}
