/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_RUNS_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_RUNS_H

#include <stdbool.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include "util/base/vec.h"

/* This is the hash table in which sampled addresses and branch entries are counted. */

/*
 * A place identifies code independently of where it was mapped. Its high bits hold the number of
 * the binary, counted from 1, and its low bits the offset in that file. Place 0 means unknown.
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

/* These values of run.start mean that the branch was sampled by itself, as by Arm SPE. */
#define RUN_TAKEN 1
#define RUN_NOT_TAKEN 2
/* This one means that the call at run.from seems to have reached run.to through a retpoline. */
#define RUN_RETPOLINE 3
/*
 * A retpoline may leave through a return thunk, which takes more branches. The values from
 * RUN_RETPOLINE on give the target of each of this many in turn.
 */
#define RETPOLINE_MAX_EXITS 3
/* These bound, in bytes, the distance of a retpoline's inner call and the store that follows it. */
#define RETPOLINE_MAX_CALL 32
#define RETPOLINE_MAX_STORE 5

/*
 * This counts the straight-line code from @start to @from together with the branch from there to
 * @to, so that a branch entry costs one look-up. If @start is 0, only the branch is known. If @from
 * and @to are both 0, @start is a sampled address.
 */
struct run {
	u64 start, from, to;
	double count;
	double half; /* the part of @count from one of each two samples in a row */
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

/* A zero-initialized table is empty. */
struct runs {
	VEC(struct run) list; /* in the order first seen, which keeps the hot ones close */
	u32 *slots; /* Each holds a position in the list plus 1. Most are 0, to keep probes short. */
	unsigned int bits;
};

static inline size_t runs__slot(const struct runs *runs, u64 start, u64 from, u64 to)
{
	u64 hash = start * 0x9e3779b97f4a7c15ULL + from * 0xc2b2ae3d27d4eb4fULL +
		   to * 0xd6e8feb86659fd93ULL;

	return hash >> (64 - runs->bits);
}

struct run *runs__get_slow(struct runs *runs, u64 start, u64 from, u64 to, u64 time);

/* Return the run with these places. If it is new, it is added as first seen at @time. */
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

/* Add the counts of @run to the one with its places. */
void runs__add(struct runs *runs, const struct run *run);
void runs__exit(struct runs *runs);

#endif
