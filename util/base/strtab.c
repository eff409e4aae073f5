// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/base/strtab.h"

struct strtab_item {
	u32 id, len;
	char text[];
};

static struct strtab_item *item_of(const char *interned)
{
	return (struct strtab_item *)(interned - offsetof(struct strtab_item, text));
}

static u64 hash_bytes(const char *str, size_t len)
{
	u64 hash = len, word;

	for (size_t i = 0; i < len; i += sizeof(word)) {
		word = 0;
		memcpy(&word, str + i, min(len - i, sizeof(word)));
		hash = hash_pair(hash, word);
	}
	return hash;
}

/* On a miss, *@rank is the first one that is free under @hash. */
static const char *strtab__lookup(const struct strtab *tab, const char *str, size_t len, u64 hash,
				  u64 *rank)
{
	struct hashmap_entry *entry;

	for (*rank = 0; (entry = hashmap__find(&tab->index, hash, *rank)); ++*rank) {
		const struct strtab_item *item = entry->ptr;

		if (item->len == len && !memcmp(item->text, str, len))
			return item->text;
	}
	return NULL;
}

const char *strtab__intern_len(struct strtab *tab, const char *str, size_t len)
{
	u64 rank, hash = hash_bytes(str, len);
	const char *found = strtab__lookup(tab, str, len, hash, &rank);
	struct hashmap_entry *entry;
	struct strtab_item *item;

	if (found)
		return found;
	if (len >= UINT32_MAX)
		xmalloc_failed(len);
	vec__reserve(&tab->strings, 1);
	item = arena__alloc(&tab->arena, sizeof(*item) + len + 1);
	entry = hashmap__get(&tab->index, hash, rank);
	item->id = tab->strings.nr;
	item->len = len;
	memcpy(item->text, str, len);
	entry->ptr = item;
	tab->strings.v[tab->strings.nr++] = item->text;
	return item->text;
}

const char *strtab__intern(struct strtab *tab, const char *str)
{
	return strtab__intern_len(tab, str, strlen(str));
}

const char *strtab__find(const struct strtab *tab, const char *str)
{
	size_t len = strlen(str);
	u64 rank;

	return strtab__lookup(tab, str, len, hash_bytes(str, len), &rank);
}

size_t strtab__id(const char *interned)
{
	return item_of(interned)->id;
}

void strtab__exit(struct strtab *tab)
{
	arena__exit(&tab->arena);
	hashmap__exit(&tab->index);
	vec__exit(&tab->strings);
}
