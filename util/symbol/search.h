/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_SEARCH_H
#define AUTOFDO_UTIL_SYMBOL_SEARCH_H

#include "util/base/vec.h"

/* How many items of @vec, which is sorted by @field, have it below @key. */
#define vec__count_below(vec, field, key)                    \
	({                                                   \
		size_t __low = 0, __high = (vec)->nr;        \
		while (__low < __high) {                     \
			size_t __mid = (__low + __high) / 2; \
			if ((vec)->v[__mid].field < (key))   \
				__low = __mid + 1;           \
			else                                 \
				__high = __mid;              \
		}                                            \
		__low;                                       \
	})

/* The last item whose @field is at most @key, or NULL. */
#define vec__last_upto(vec, field, key)                                \
	({                                                             \
		size_t __nr = vec__count_below(vec, field, (key) + 1); \
		__nr ? &(vec)->v[__nr - 1] : NULL;                     \
	})

#endif
