/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_VEC_H
#define AUTOFDO_UTIL_BASE_VEC_H

#include <stdlib.h>
#include <string.h>
#include "util/base/error.h"
#include "util/base/xalloc.h"

/*
 * A growable array of @type: "VEC(int) list = {};". Growing moves the items.
 * The macros evaluate @vec more than once.
 */
#define VEC(type)               \
	struct {                \
		type *v;        \
		size_t nr, cap; \
	}

/* Make room for @more items. */
#define vec__reserve(vec, more)                                                                 \
	do {                                                                                    \
		size_t __more = (more);                                                         \
		if (!(vec)->v || __more > (vec)->cap - (vec)->nr)                               \
			(vec)->v = xnonnull(vec__grow((vec)->v, &(vec)->cap, (vec)->nr, __more, \
						      sizeof(__typeof__(*(vec)->v))));          \
	} while (0)

/* Append a value. */
#define vec__push(vec, ...)                                 \
	do {                                                \
		__typeof__(*(vec)->v) __item = __VA_ARGS__; \
		vec__reserve(vec, 1);                       \
		(vec)->v[(vec)->nr++] = __item;             \
	} while (0)

/* Append a zeroed item and return its address. */
#define vec__add(vec)                                                        \
	({                                                                   \
		vec__reserve(vec, 1);                                        \
		(__typeof__((vec)->v))memset(&(vec)->v[(vec)->nr++], 0,      \
					     sizeof(__typeof__(*(vec)->v))); \
	})

/* Append @n items from @items. */
#define vec__append(vec, items, n)                                                                \
	do {                                                                                      \
		size_t __n = (n);                                                                 \
		vec__reserve(vec, __n);                                                           \
		if (__n)                                                                          \
			memcpy((vec)->v + (vec)->nr, items, __n * sizeof(__typeof__(*(vec)->v))); \
		(vec)->nr += __n;                                                                 \
	} while (0)

#define vec__sort(vec, cmp)                                                             \
	do {                                                                            \
		if ((vec)->nr > 1)                                                      \
			qsort((vec)->v, (vec)->nr, sizeof(__typeof__(*(vec)->v)), cmp); \
	} while (0)

/* Declares @item, a pointer to each item in turn. */
#define vec__for_each(vec, item) \
	for (__typeof__(*(vec)->v) *item = (vec)->v; item && item < (vec)->v + (vec)->nr; item++)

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

#define vec__exit(vec) (free((vec)->v), (vec)->v = NULL, (vec)->nr = (vec)->cap = 0)

/* -1, 0 or 1, for comparison functions. */
#define compare(a, b) (((a) > (b)) - ((a) < (b)))

void *vec__grow(void *items, size_t *cap, size_t nr, size_t more, size_t size);

#endif
