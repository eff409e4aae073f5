/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_AUX_AREA_H
#define AUTOFDO_UTIL_RECORD_SESSION_AUX_AREA_H

#include <linux/perf_event.h>
#include <linux/types.h>
#include <stddef.h>

/*
 * This maps and reads the AUX area of a ring buffer, into which a PMU such as Arm SPE writes its
 * trace. libperf has no calls for it.
 */

/* Zeroed is unmapped. */
struct aux_area {
	struct perf_event_mmap_page *page; /* the ring's first */
	u8 *data;
	size_t size;
};

/*
 * Give the ring that starts at @page an area of @size bytes, a power of two, for the tracing event
 * @fd, which writes to that ring. Returns 0 or -errno.
 */
int aux_area__map(struct aux_area *area, struct perf_event_mmap_page *page, int fd, size_t size);
void aux_area__unmap(struct aux_area *area);

/*
 * The size of the unread bytes that lie together at *@data, and their *@offset in the whole trace.
 * The kernel lets no record run over the area's end.
 */
size_t aux_area__peek(const struct aux_area *area, const u8 **data, u64 *offset);
/* Let the kernel write over @size of them. */
void aux_area__consume(struct aux_area *area, size_t size);

#endif
