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

/* A zero-initialized area is not mapped. */
struct aux_area {
	struct perf_event_mmap_page *page; /* This is the first page of the ring buffer. */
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
 * Point *@data at the next contiguous unread bytes, set *@offset to their offset in the whole
 * trace, and return their size. The kernel lets no record run over the area's end.
 */
size_t aux_area__peek(const struct aux_area *area, const u8 **data, u64 *offset);
/* Let the kernel write over @size of them. */
void aux_area__consume(struct aux_area *area, size_t size);

#endif
