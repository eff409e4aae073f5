// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include "util/base/hashmap.h"
#include "util/base/xalloc.h"

static u8 tag_of(u64 hash)
{
	return hash >> 57 | 0x80;
}

/* The slot that holds (@a, @b), or the free one where it belongs. */
static size_t hashmap__slot(const struct hashmap *map, u64 a, u64 b)
{
	u64 hash = hash_pair(a, b);
	size_t mask = map->cap - 1, i = hash & mask;

	while (map->tags[i] &&
	       (map->tags[i] != tag_of(hash) || map->entries[i].a != a || map->entries[i].b != b))
		i = (i + 1) & mask;
	return i;
}

static struct hashmap_entry *hashmap__place(struct hashmap *map, struct hashmap_entry entry)
{
	size_t i = hashmap__slot(map, entry.a, entry.b);

	map->tags[i] = tag_of(hash_pair(entry.a, entry.b));
	map->entries[i] = entry;
	map->nr++;
	return &map->entries[i];
}

static void hashmap__grow(struct hashmap *map)
{
	struct hashmap bigger = { .cap = map->cap ? map->cap * 2 : 8 };

	bigger.entries = xcalloc(bigger.cap, sizeof(*bigger.entries) + 1);
	bigger.tags = (u8 *)(bigger.entries + bigger.cap);
	hashmap__for_each(map, entry)
		hashmap__place(&bigger, *entry);
	free(map->entries);
	*map = bigger;
}

struct hashmap_entry *hashmap__find(const struct hashmap *map, u64 a, u64 b)
{
	size_t i;

	if (!map->nr)
		return NULL;
	i = hashmap__slot(map, a, b);
	return map->tags[i] ? &map->entries[i] : NULL;
}

struct hashmap_entry *hashmap__get(struct hashmap *map, u64 a, u64 b)
{
	struct hashmap_entry *entry = hashmap__find(map, a, b);

	if (entry)
		return entry;
	if (!map->entries || map->nr >= map->cap / 4 * 3)
		hashmap__grow(map);
	return hashmap__place(map, (struct hashmap_entry){ .a = a, .b = b });
}

void hashmap__add(struct hashmap *map, u64 a, u64 b, u64 count)
{
	hashmap__get(map, a, b)->val += count;
}

void hashmap__remove(struct hashmap *map, u64 a, u64 b)
{
	struct hashmap_entry *entry = hashmap__find(map, a, b);
	size_t i, mask = map->cap - 1;

	if (!entry)
		return;
	i = entry - map->entries;
	map->tags[i] = 0;
	map->nr--;
	/* Place the rest of the run again, so that the gap hides none of it. */
	for (i = (i + 1) & mask; map->tags[i]; i = (i + 1) & mask) {
		map->tags[i] = 0;
		map->nr--;
		hashmap__place(map, map->entries[i]);
	}
}

void hashmap__clear(struct hashmap *map)
{
	if (map->nr)
		memset(map->tags, 0, map->cap);
	map->nr = 0;
}

void hashmap__exit(struct hashmap *map)
{
	free(map->entries);
	*map = (struct hashmap){};
}

struct hashmap_entry *hashmap__next(const struct hashmap *map, const struct hashmap_entry *prev)
{
	for (size_t i = prev ? prev - map->entries + 1 : 0; i < map->cap; i++)
		if (map->tags[i])
			return &map->entries[i];
	return NULL;
}
