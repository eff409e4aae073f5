// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/record/lookahead/engine/maps.h"

void maps__reset(struct maps *maps, int fd)
{
	maps->fd = fd;
	maps->found.nr = maps->text.nr = 0;
}

void maps__exit(struct maps *maps)
{
	vec__exit(&maps->found);
	vec__exit(&maps->text);
}

void maps__name(struct maps *maps, const struct vma *map, char name[PATH_MAX])
{
	struct map_query query = { .size = sizeof(query),
				   .addr = map->start,
				   .name_size = PATH_MAX,
				   .name = (uintptr_t)name };

	name[0] = '\0';
	if (maps->no_query)
		snprintf(name, PATH_MAX, "%s", maps->text.v + map->name);
	else
		ioctl(maps->fd, MAP_QUERY, &query);
}

static int maps__query(struct maps *maps, u64 addr, struct vma *map)
{
	struct map_query query = { .size = sizeof(query), .addr = addr };

	if (ioctl(maps->fd, MAP_QUERY, &query))
		return error__last();
	*map = (struct vma){ .start = query.start,
			     .end = query.end,
			     .offset = query.offset,
			     .inode = query.inode,
			     .major = query.major,
			     .minor = query.minor,
			     .flags = query.flags &
				      (VMA_READ | VMA_WRITE | VMA_EXEC | VMA_SHARED) };
	return 0;
}

/* Read all lines into ->text, each ended by a NUL. */
static void maps__read_text(struct maps *maps)
{
	const size_t chunk = 16 << 10;
	u64 start = clock__read(CLOCK_THREAD_CPUTIME_ID);
	ssize_t got = 1;

	while (got > 0) {
		vec__reserve(&maps->text, chunk);
		got = pread(maps->fd, maps->text.v + maps->text.nr, chunk, maps->text.nr);
		maps->text.nr += max(got, (ssize_t)0);
	}
	while (maps->text.nr && maps->text.v[maps->text.nr - 1] != '\n')
		maps->text.nr--;
	for (char *at = maps->text.v, *end = at + maps->text.nr; at < end; *at++ = '\0')
		at = memchr(at, '\n', end - at);
	maps->read_ns = clock__read(CLOCK_THREAD_CPUTIME_ID) - start;
}

/* The lines are in order of address. */
static int maps__search_text(struct maps *maps, u64 addr, struct vma *map)
{
	if (!maps->text.nr)
		maps__read_text(maps);
	for (size_t low = 0, high = maps->text.nr; low < high;) {
		size_t line = low + (high - low) / 2;

		while (line > low && maps->text.v[line - 1])
			line--;
		if (vma__parse(map, maps->text.v + line))
			break;
		map->name += line;
		if (addr < map->start)
			high = line;
		else if (addr >= map->end)
			low = line + strlen(maps->text.v + line) + 1;
		else
			return 0;
	}
	return -ENOENT;
}

const struct vma *maps__find(struct maps *maps, u64 addr)
{
	struct vma map;
	int ret = 0;

	vec__for_each(&maps->found, found)
		if (addr >= found->start && addr < found->end)
			return found;

	if (!maps->no_query) {
		ret = maps__query(maps, addr, &map);
		maps->no_query = ret && ret != -ENOENT && ret != -ESRCH;
	}
	if (maps->no_query)
		ret = maps__search_text(maps, addr, &map);
	if (ret)
		return NULL;
	vec__push(&maps->found, map);
	return &maps->found.v[maps->found.nr - 1];
}
