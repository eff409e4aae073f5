// SPDX-License-Identifier: GPL-2.0
#include "util/base/vec.h"

void *vec__grow(void *items, size_t *cap, size_t nr, size_t more, size_t size)
{
	size_t want, doubled = *cap ? *cap * 2 : 4;

	if (__builtin_add_overflow(nr, more, &want))
		want = SIZE_MAX;
	*cap = want < doubled ? doubled : want;
	return xreallocarray(items, *cap, size);
}
