/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_SYNTH_H
#define AUTOFDO_UTIL_RECORD_SESSION_SYNTH_H

#include "util/record/session/recording.h"
#include "util/record/session/vma.h"

/* Records for what existed before the kernel began to report, or where it cannot. */

/*
 * The names of @pid's threads and its mappings (executable ones, or all if the plan
 * has mmap_data), from /proc, as of @time. A process that is gone or hidden gives none.
 * @maps is the text of its /proc/PID/maps, which is freed, or NULL to read that now.
 */
void synth__process(struct recording *rec, pid_t pid, u64 time, char *maps);
void synth__comm(struct recording *rec, pid_t pid, pid_t tid, u64 time);

struct kernel_text {
	const char *name; /* of its mapping */
	u64 start, end;
};

/* Where the kernel's code is. Fails, naming the setting, if its addresses are hidden. */
int kernel_text__find(struct kernel_text *text, const struct machine *machine, struct error *err);
/* The mappings of the kernel and its modules. Fails in the same way. */
int synth__kernel(struct recording *rec, struct error *err);

#endif
