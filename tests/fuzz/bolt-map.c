// SPDX-License-Identifier: GPL-2.0
/* The section in which BOLT says where it moved the code. */
#include "util/convert/bolt/bolt-map.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* What users of the result rely on. */
static void check(const struct bolt_map *map)
{
	vec__for_each(&map->fragments, fragment) {
		if (!bolt_map__find(map, fragment->address) ||
		    fragment->first + fragment->nr > map->entries.nr)
			abort();
		for (size_t i = fragment->first + 1; i < fragment->first + fragment->nr; i++)
			if (map->entries.v[i - 1].output > map->entries.v[i].output)
				abort();
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct bolt_map map = {};
	struct error err;

	if (!bolt_map__parse(&map, cursor__over("input", data, size), &err))
		check(&map);
	bolt_map__exit(&map);
	return 0;
}
