// SPDX-License-Identifier: GPL-2.0
#include "util/base/vec.h"

void *vec__grow(void *items, size_t *cap, size_t nr, size_t more, size_t size)
{
	size_t want, doubled = *cap ? *cap * 2 : 4;
	void *bigger;

	if (__builtin_add_overflow(nr, more, &want))
		return items;
	if (want < doubled)
		want = doubled;
	bigger = reallocarray(items, want, size);
	if (!bigger)
		return items;
	*cap = want;
	return bigger;
}
