// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <linux/kernel.h>
#include "util/base/error.h"
#include "util/record/session/aux-area.h"

int aux_area__map(struct aux_area *area, struct perf_event_mmap_page *page, int fd, size_t size)
{
	void *data;

	page->aux_offset = page->data_offset + page->data_size;
	page->aux_size = size;
	/* Into an area that we could not write to, the kernel would write without waiting for us. */
	data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, page->aux_offset);
	if (data == MAP_FAILED)
		return error__last();
	*area = (struct aux_area){ page, data, size };
	return 0;
}

void aux_area__unmap(struct aux_area *area)
{
	if (area->data)
		munmap(area->data, area->size);
	*area = (struct aux_area){};
}

size_t aux_area__peek(const struct aux_area *area, const u8 **data, u64 *offset)
{
	u64 head;

	if (!area->data)
		return 0;
	head = __atomic_load_n(&area->page->aux_head, __ATOMIC_ACQUIRE);
	*offset = area->page->aux_tail;
	*data = area->data + *offset % area->size;
	return min_t(u64, head - *offset, area->size - *offset % area->size);
}

void aux_area__consume(struct aux_area *area, size_t size)
{
	__atomic_store_n(&area->page->aux_tail, area->page->aux_tail + size, __ATOMIC_RELEASE);
}
