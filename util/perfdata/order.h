/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_ORDER_H
#define AUTOFDO_UTIL_PERFDATA_ORDER_H

#include <linux/types.h>
#include "util/base/error.h"
#include "util/base/vec.h"

/* This is the queue that puts the records of several ring buffers in time order. */

struct order_chunk;

struct order_item {
	u64 time;
	struct order_chunk *chunk;
	u32 offset, size;
};

/* Records of equal time keep their order. Set the first three members and zero the rest. */
struct order {
	/* Takes each record, 8-byte aligned, and may change it. A failure stops the flush. */
	int (*deliver)(void *ctx, void *record, size_t size, struct error *err);
	void *ctx;
	/* If more bytes than this are queued, the older half is delivered. 0 means no limit. */
	size_t limit;

	VEC(struct order_item) items, scratch;
	struct order_chunk *filling, *spare;
	size_t bytes;
	u64 newest, settled;
};

/* Queue a copy of @record, which is at most 64 KiB long. */
int order__push(struct order *order, u64 time, const void *record, size_t size, struct error *err);
/*
 * Call this when every ring has been read once more. It delivers the records up to the previous
 * round's newest, since nothing older can still arrive.
 */
int order__round(struct order *order, struct error *err);
/*
 * Pass the queued records to @visit, and leave them queued. Those of equal time keep their order.
 */
void order__peek(const struct order *order, void (*visit)(void *ctx, const void *record),
		 void *ctx);
/* Deliver everything. */
int order__flush(struct order *order, struct error *err);
void order__exit(struct order *order);

#endif
