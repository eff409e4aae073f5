// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>
#include <linux/ring_buffer.h>
#include "util/record/lookahead/sampler/ticks.h"

struct ring_view ring_view__of(struct evlist *timer, int cpu)
{
	for (size_t i = 0; timer && i < evlist__nr_rings(timer); i++) {
		const struct ring *ring = evlist__ring(timer, i);

		if (ring__cpu(ring) == cpu)
			return (struct ring_view){ ring__fd(ring), ring__page(ring),
						   ring_buffer_read_head(ring__page(ring)) };
	}
	return (struct ring_view){ .fd = -1 };
}

static void ring_view__copy(const struct ring_view *view, u64 position, void *to, size_t size)
{
	const u8 *records = (const u8 *)view->control + view->control->data_offset;
	size_t offset = position % view->control->data_size,
	       here = min_t(size_t, size, view->control->data_size - offset);

	memcpy(mempcpy(to, records + offset, here), records, size - here);
}

bool ring_view__next(struct ring_view *view, struct tick_sample *tick)
{
	u64 end = ring_buffer_read_head(view->control);
	struct perf_event_header header;

	while (view->position < end && end - view->position < view->control->data_size) {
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
