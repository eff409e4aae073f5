/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_RUNS_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_RUNS_H

#include <stdbool.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include "util/base/vec.h"

/* This is the hash table in which sampled addresses and branch entries are counted. */

/*
 * A place in a binary, wherever it was mapped: the binary's number, from 1, above the offset
 * in its file. 0 is nowhere known.
 */
#define PLACE_OFFSET_BITS 40
#define PLACE_MAX_BINARY ((1U << (64 - PLACE_OFFSET_BITS)) - 1)

static inline u64 place__at(u32 binary, u64 offset)
{
	return (u64)binary << PLACE_OFFSET_BITS | offset;
}

static inline u32 place__binary(u64 place)
{
	return place >> PLACE_OFFSET_BITS;
}

static inline u64 place__offset(u64 place)
{
	return place & ((1ULL << PLACE_OFFSET_BITS) - 1);
}

/* In place of a run's start: the branch was sampled by itself, as by Arm SPE. */
#define RUN_TAKEN 1
#define RUN_NOT_TAKEN 2
/* Likewise: it is no branch, but a call site and where it seems to have got through a retpoline. */
#define RUN_RETPOLINE 3
/* A retpoline's inner call goes less far than this, and is followed by at most that much code. */
#define RETPOLINE_MAX_CALL 32
#define RETPOLINE_MAX_STORE 5

/*
 * A straight run from @start and the taken branch that ended it, counted together so that a
 * branch entry costs one look-up. With no @start it is a branch alone; with only that, a
 * sampled address.
 */
struct run {
	u64 start, from, to;
	double count;
	double half; /* the part of @count from every second sample */
	double mispredicts;
	u64 first_time;
};

static inline bool run__is_address(const struct run *run)
{
	return !run->from && !run->to;
}

static inline bool run__is_single_branch(const struct run *run)
{
	return run->start == RUN_TAKEN || run->start == RUN_NOT_TAKEN;
}

/* Zeroed is empty. */
struct runs {
	VEC(struct run) list; /* in the order first seen, which keeps the hot ones close */
	u32 *slots; /* a position in the list plus 1, or 0; mostly empty, to keep probes short */
	unsigned int bits;
};

static inline size_t runs__slot(const struct runs *runs, u64 start, u64 from, u64 to)
{
	u64 hash = start * 0x9e3779b97f4a7c15ULL + from * 0xc2b2ae3d27d4eb4fULL +
		   to * 0xd6e8feb86659fd93ULL;

	return hash >> (64 - runs->bits);
}

struct run *runs__get_slow(struct runs *runs, u64 start, u64 from, u64 to, u64 time);

/* The run with these places, added as first seen at @time if it is new; NULL when out of memory. */
static inline struct run *runs__get(struct runs *runs, u64 start, u64 from, u64 to, u64 time)
{
	u32 found = likely(runs->slots) ? runs->slots[runs__slot(runs, start, from, to)] : 0;

	if (likely(found)) {
		struct run *run = &runs->list.v[found - 1];

		if (likely(!((run->start ^ start) | (run->from ^ from) | (run->to ^ to))))
			return run;
	}
	return runs__get_slow(runs, start, from, to, time);
}

/* Add the counts of @run to the one with its places: 0 or -ENOMEM. */
int runs__add(struct runs *runs, const struct run *run);
void runs__exit(struct runs *runs);

#endif
