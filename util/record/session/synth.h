/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_SYNTH_H
#define AUTOFDO_UTIL_RECORD_SESSION_SYNTH_H

#include "util/record/session/recording.h"
#include "util/record/session/vma.h"

/*
 * This synthesizes records for what existed before the kernel began to report, or where it cannot
 * report.
 */

/*
 * Write the names of @pid's threads and its mappings, from /proc, stamped with @time. Data mappings
 * are included only if the plan has mmap_data. A process that is gone or hidden gives no records.
 * @maps is the text of its /proc/PID/maps, which this frees, or NULL to read that now.
 */
void synth__process(struct recording *rec, pid_t pid, u64 time, char *maps);
void synth__comm(struct recording *rec, pid_t pid, pid_t tid, u64 time);

/* Write a mapping that only marks a point in @pid's samples. No CPU can have its address. */
void synth__marker(struct recording *rec, pid_t pid, u64 time, const char *name);

/* Write the mapping of the kernel or a module. */
void synth__kernel_mapping(struct recording *rec, const char *name, u64 start, u64 len, u64 pgoff);

struct kernel_text {
	const char *name; /* This is the name of the kernel's mapping. */
	u64 start, end;
};

/* Find where the kernel's code is. If its addresses are hidden, fail and name the setting. */
int kernel_text__find(struct kernel_text *text, const struct machine *machine, struct error *err);
/* Write the mappings of the kernel and its modules. This fails in the same way. */
int synth__kernel(struct recording *rec, struct error *err);

#endif
