// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/ring_buffer.h>
#include "util/record/lookahead/sampler/ticks.h"

#define MAX_RING_SIZE (1UL << 30)
#define LATEST_TICKS 16

int ring_view__init(struct ring_view *view, int fd)
{
	size_t page = getpagesize();

	*view = (struct ring_view){};
	if (fd < 0)
		return 0;
	/* The kernel accepts only the size that the buffer already has. */
	for (size_t size = page; size <= MAX_RING_SIZE; size *= 2) {
		void *map = mmap(NULL, page + size, PROT_READ, MAP_SHARED, fd, 0);

		if (map == MAP_FAILED)
			continue;
		*view = (struct ring_view){ map, size, ring_buffer_read_head(map) };
		return 0;
	}
	return error__last();
}

void ring_view__exit(struct ring_view *view)
{
	if (view->control)
		munmap(view->control, getpagesize() + view->size);
	view->control = NULL;
}

u64 ring_view__written(const struct ring_view *view)
{
	return view->control ? ring_buffer_read_head(view->control) : 0;
}

static void ring_view__copy(const struct ring_view *view, u64 position, void *to, size_t size)
{
	const u8 *records = (const u8 *)view->control + getpagesize();
	size_t offset = position % view->size, here = min(size, view->size - offset);

	memcpy(mempcpy(to, records + offset, here), records, size - here);
}

bool ring_view__next(struct ring_view *view, struct tick_sample *tick)
{
	u64 end = ring_view__written(view);
	struct perf_event_header header;

	while (view->position < end && end - view->position < view->size) {
		ring_view__copy(view, view->position, &header, sizeof(header));
		if (!header.size)
			break;
		view->position += header.size;
		if (header.type != PERF_RECORD_SAMPLE)
			continue;
		ring_view__copy(view, view->position - header.size, tick,
				min((size_t)header.size, sizeof(*tick)));
		return true;
	}
	view->position = end;
	return false;
}

bool ring_view__has_ticked(const struct ring_view *view, unsigned int nr_regs, pid_t pid, pid_t tid)
{
	size_t size = tick_sample__size(nr_regs);
	u64 end = ring_view__written(view);

	for (int i = 0; i < LATEST_TICKS && end >= size; i++, end -= size) {
		struct sample_head head;

		ring_view__copy(view, end - size, &head, sizeof(head));
		if (head.header.type != PERF_RECORD_SAMPLE || head.header.size != size)
			break;
		if (head.pid == (u32)pid && head.tid == (u32)tid)
			return true;
	}
	return false;
}
