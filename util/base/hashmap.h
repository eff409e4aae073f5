/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_HASHMAP_H
#define AUTOFDO_UTIL_BASE_HASHMAP_H

#include <stddef.h>
#include <linux/types.h>

/*
 * This maps a pair of integers or pointers to a count, an index or a pointer. A zero-initialized
 * map is empty.
 */
struct hashmap {
	struct hashmap_entry {
		u64 a, b;
		union {
			u64 val;
			void *ptr;
		};
	} * entries;
	u8 *tags; /* 0 for a free slot, else some bits of the key's hash */
	size_t nr, cap; /* cap is 0 or a power of two */
};

/* Return the entry for (@a, @b), or NULL. Entries move when the map changes. */
struct hashmap_entry *hashmap__find(const struct hashmap *map, u64 a, u64 b);
/* Return the entry for (@a, @b), adding one of value 0 if there is none. */
struct hashmap_entry *hashmap__get(struct hashmap *map, u64 a, u64 b);
/* Add @count to the value of (@a, @b). */
void hashmap__add(struct hashmap *map, u64 a, u64 b, u64 count);
void hashmap__remove(struct hashmap *map, u64 a, u64 b);
/* Remove all entries, keeping the memory. */
void hashmap__clear(struct hashmap *map);
void hashmap__exit(struct hashmap *map);

/* Return the entry after @prev (NULL for the first), in no useful order. */
struct hashmap_entry *hashmap__next(const struct hashmap *map, const struct hashmap_entry *prev);

#define hashmap__for_each(map, entry)                                       \
	for (struct hashmap_entry *entry = hashmap__next(map, NULL); entry; \
	     entry = hashmap__next(map, entry))

static inline u64 hash_pair(u64 a, u64 b)
{
	u64 hash = (a ^ (b << 32 | b >> 32) * 0xff51afd7ed558ccdULL) * 0x9e3779b97f4a7c15ULL;

	hash = (hash ^ hash >> 32) * 0xc4ceb9fe1a85ec53ULL;
	return hash ^ hash >> 29;
}

#endif
