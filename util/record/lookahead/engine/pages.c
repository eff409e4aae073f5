// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/record/lookahead/engine/pages.h"

#define PAGEMAP_PRESENT (1ULL << 63)
#define PAGEMAP_SWAPPED (1ULL << 62)
#define PAGEMAP_FILE (1ULL << 61)

/* The vDSO's data cannot be read through /proc, but all processes map the same pages. */
static struct clock_mapping {
	char name[16];
	u64 start, size;
} clock_mappings[4];

void pages__find_clock(void)
{
	char *text = file__read_text("/proc/self/maps"), *rest = text;
	struct clock_mapping *own = clock_mappings;

	while (rest && own < clock_mappings + ARRAY_SIZE(clock_mappings)) {
		const char *line = strsep(&rest, "\n");
		struct vma map;

		if (vma__parse(&map, line) || !strstarts(line + map.name, "[vvar"))
			continue;
		snprintf(own->name, sizeof(own->name), "%s", line + map.name);
		own->start = map.start;
		own->size = map.end - map.start;
		own++;
	}
	free(text);
}

/* Our own address for the clock's page at @addr, or NULL if @map is no clock. */
static const void *clock_page(struct maps *maps, const struct vma *map, u64 addr)
{
	char name[PATH_MAX];

	if (map->inode || map->flags != VMA_READ)
		return NULL;
	maps__name(maps, map, name);
	for (size_t i = 0; i < ARRAY_SIZE(clock_mappings); i++)
		if (clock_mappings[i].size == map->end - map->start &&
		    !strcmp(clock_mappings[i].name, name))
			return (const void *)(clock_mappings[i].start + addr - map->start);
	return NULL;
}

void pages__reset(struct pages *pages, const struct task *task)
{
	pages->task = task;
	pages->generation++;
}

enum page_state pages__state(struct pages *pages, u64 addr)
{
	u64 page = addr / MODEL_PAGE, first = page - page % PAGEMAP_CHUNK, entry;
	struct pagemap_chunk *chunk =
		&pages->chunks[page / PAGEMAP_CHUNK % ARRAY_SIZE(pages->chunks)];

	if (chunk->generation != pages->generation || chunk->first != first) {
		*chunk = (struct pagemap_chunk){ .generation = pages->generation, .first = first };
		if (pread(pages->task->fds[TASK_PAGEMAP], chunk->entries, sizeof(chunk->entries),
			  first * sizeof(entry)) < 0)
			return PAGE_ABSENT;
	}
	entry = chunk->entries[page - first];
	if (!(entry & PAGEMAP_PRESENT))
		return entry & PAGEMAP_SWAPPED ? PAGE_SWAPPED : PAGE_ABSENT;
	return entry & PAGEMAP_FILE ? PAGE_FILE : PAGE_PRIVATE;
}

bool pages__read(struct pages *pages, struct maps *maps, const struct vma *map, u64 addr, u8 *to)
{
	enum page_state state = pages__state(pages, addr);
	const void *clock;

	/* A page of a shared mapping that belongs to no file is a device's. */
	if (state == PAGE_FILE || (state == PAGE_PRIVATE && !(map->flags & VMA_SHARED)))
		return pread(pages->task->fds[TASK_MEM], to, MODEL_PAGE, addr) == MODEL_PAGE;
	clock = pages->task->shares_clock ? clock_page(maps, map, addr) : NULL;
	if (clock)
		memcpy(to, clock, MODEL_PAGE);
	return clock;
}
