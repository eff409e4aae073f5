// SPDX-License-Identifier: GPL-2.0
/* The section in which Clang lists each function's basic blocks. */
#include "util/convert/layout/block-map.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct block_map map = {};
	struct error err;

	block_map__parse(&map, cursor__over("input", data, size), &err);
	vec__for_each(&map.functions, function)
		if (!function->nr || function->first + function->nr > map.blocks.nr ||
		    !block_map__find(&map, function->address))
			abort();
	block_map__exit(&map);
	return 0;
}
