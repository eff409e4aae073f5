// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <linux/kernel.h>
#include "util/perfdata/order.h"

#define CHUNK_SIZE (128 * 1024)

/* Records are packed into chunks, and a chunk is used again once all of them are delivered. */
struct order_chunk {
	struct order_chunk *next; /* This links the spare chunks. */
	u32 used, waiting;
	u64 data[CHUNK_SIZE / sizeof(u64)];
};

static void *item_record(const struct order_item *item)
{
	return (char *)item->chunk->data + item->offset;
}

static void order__release(struct order *order, const struct order_item *item)
{
	struct order_chunk *chunk = item->chunk;

	order->bytes -= item->size;
	if (--chunk->waiting)
		return;
	chunk->used = 0;
	if (chunk != order->filling) {
		chunk->next = order->spare;
		order->spare = chunk;
	}
}

static size_t end_of_run(const struct order_item *items, size_t start, size_t nr)
{
	size_t end = start + 1;

	while (end < nr && items[end - 1].time <= items[end].time)
		end++;
	return min(end, nr);
}

/* A stable merge of ascending runs: each ring's records are one already. */
static void order__sort(struct order *order)
{
	size_t nr = order->items.nr;

	while (end_of_run(order->items.v, 0, nr) < nr) {
		const struct order_item *from = order->items.v;
		struct order_item *to;

		vec__reserve(&order->scratch, nr);
		to = order->scratch.v;
		for (size_t a = 0, end; a < nr; a = end) {
			size_t middle = end_of_run(from, a, nr), b = middle;

			end = end_of_run(from, middle, nr);
			while (a < middle || b < end)
				if (b == end || (a < middle && from[a].time <= from[b].time))
					*to++ = from[a++];
				else
					*to++ = from[b++];
		}
		memcpy(order->items.v, order->scratch.v, nr * sizeof(*to));
	}
}

/* Deliver records up to @time, or until only @keep bytes are waiting. */
static int order__deliver(struct order *order, u64 time, size_t keep, struct error *err)
{
	size_t done = 0;
	int ret = 0;

	order__sort(order);
	while (!ret && done < order->items.nr && order->bytes > keep &&
	       order->items.v[done].time <= time) {
		const struct order_item *item = &order->items.v[done++];

		ret = order->deliver(order->ctx, item_record(item), item->size, err);
		order__release(order, item);
	}
	if (done) {
		order->items.nr -= done;
		memmove(order->items.v, order->items.v + done,
			order->items.nr * sizeof(*order->items.v));
	}
	return ret;
}

static struct order_chunk *order__room(struct order *order, size_t size)
{
	struct order_chunk *chunk = order->filling;

	if (chunk && chunk->used + size <= CHUNK_SIZE)
		return chunk;
	chunk = order->spare;
	if (chunk)
		order->spare = chunk->next;
	else
		chunk = xmalloc(sizeof(*chunk));
	chunk->used = chunk->waiting = 0;
	order->filling = chunk;
	return chunk;
}

int order__push(struct order *order, u64 time, const void *record, size_t size, struct error *err)
{
	struct order_chunk *chunk;
	struct order_item *item;

	chunk = order__room(order, size);

	item = vec__add(&order->items);
	*item = (struct order_item){ time, chunk, chunk->used, size };
	memcpy(item_record(item), record, size);
	chunk->used += round_up(size, sizeof(u64));
	chunk->waiting++;
	order->bytes += size;
	order->newest = max(order->newest, time);

	if (order->limit && order->bytes > order->limit)
		return order__deliver(order, UINT64_MAX, order->limit / 2, err);
	return 0;
}

int order__round(struct order *order, struct error *err)
{
	u64 settled = order->settled;

	order->settled = order->newest;
	return order__deliver(order, settled, 0, err);
}

void order__peek(const struct order *order, void (*visit)(void *ctx, const void *record), void *ctx)
{
	vec__for_each(&order->items, item)
		visit(ctx, item_record(item));
}

int order__flush(struct order *order, struct error *err)
{
	return order__deliver(order, UINT64_MAX, 0, err);
}

void order__exit(struct order *order)
{
	vec__for_each(&order->items, item)
		order__release(order, item);
	while (order->spare) {
		struct order_chunk *chunk = order->spare;

		order->spare = chunk->next;
		free(chunk);
	}
	free(order->filling);
	order->filling = NULL;
	vec__exit(&order->items);
	vec__exit(&order->scratch);
}
