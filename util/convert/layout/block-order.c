// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/convert/layout/block-order.h"
#include "util/convert/layout/ext-tsp.h"

struct counted_block {
	u64 address;
	const struct mapped_block *mapped;
	u64 count;
	u64 jumps_in, jumps_out;
	u32 number; /* If the block ran, this is its number in the graph. */
};

struct builder {
	const struct counts *counts;
	const struct mapped_block *entry;
	VEC(struct counted_block) blocks; /* by address */
	struct layout_graph graph;
	block_order ids; /* This maps a number in the graph to the compiler's id. */
};

static int compare_blocks(const void *left, const void *right)
{
	const struct counted_block *a = left, *b = right;

	return compare(a->address, b->address) ?: compare(a->mapped, b->mapped);
}

/* A sample may start or end within a block, so this is the largest count in it. */
static u64 block_count(const struct counts *counts, const struct mapped_block *block)
{
	const struct span *span = counts__span_from(counts, block->address);
	u64 count = 0;

	/* An empty block that does not fall through is never reached. */
	if (!block->size)
		return block->falls_through ? counts__at(counts, block->address) : 0;
	for (; span < counts->spans.v + counts->spans.nr &&
	       span->start < block->address + block->size;
	     span++)
		count = max(count, span->count);
	return count;
}

static void builder__number(struct builder *builder, struct counted_block *block)
{
	block->number = builder->graph.blocks.nr;
	vec__push(&builder->graph.blocks, { block->mapped->size, block->count });
	vec__push(&builder->ids, block->mapped->id);
}

static void builder__add_blocks(struct builder *builder, size_t nr)
{
	for (const struct mapped_block *block = builder->entry; nr--; block++)
		vec__push(&builder->blocks,
			  { block->address, block, .count = block_count(builder->counts, block) });
	vec__for_each(&builder->blocks, block)
		if (block->count || block->mapped == builder->entry)
			builder__number(builder, block);
	vec__sort(&builder->blocks, compare_blocks);
}

/* The block that ran and starts at @address; of several, the empty one that comes first. */
static struct counted_block *builder__target(const struct builder *builder, u64 address)
{
	for (size_t i = vec__count_below(&builder->blocks, address, address);
	     i < builder->blocks.nr && builder->blocks.v[i].address == address; i++)
		if (builder->blocks.v[i].count)
			return &builder->blocks.v[i];
	return NULL;
}

/* Calls and returns are left out: the former go to an entry, and the latter end their block. */
static void builder__add_jumps(struct builder *builder, struct counted_block *from)
{
	const struct counts *counts = builder->counts;

	if (!from->count || from->mapped->returns)
		return;
	for (size_t i = vec__count_below(&counts->branches, from, from->address);
	     i < counts->branches.nr &&
	     counts->branches.v[i].from - from->address < from->mapped->size;
	     i++) {
		const struct branch *branch = &counts->branches.v[i];
		struct counted_block *to = builder__target(builder, branch->to);

		if (!to || branch->to == builder->entry->address)
			continue;
		from->jumps_out += branch->count;
		to->jumps_in += branch->count;
		vec__push(&builder->graph.edges, { from->number, to->number, branch->count });
	}
}

/* What neither jumped out of @from nor into the block after it fell through. */
static void builder__add_fall_through(struct builder *builder, const struct counted_block *from)
{
	const struct counted_block *to = from + 1;

	if (to == builder->blocks.v + builder->blocks.nr || !from->mapped->falls_through ||
	    to->mapped != from->mapped + 1 || from->count <= from->jumps_out ||
	    to->count <= to->jumps_in)
		return;
	vec__push(&builder->graph.edges,
		  { from->number, to->number,
		    min(from->count - from->jumps_out, to->count - to->jumps_in) });
}

void block_order__build(block_order *order, const struct block_map *map,
			const struct mapped_function *function, const struct counts *counts,
			bool reorders, bool keeps_cold)
{
	struct builder builder = { .counts = counts, .entry = map->blocks.v + function->first };

	builder__add_blocks(&builder, function->nr);
	vec__for_each(&builder.blocks, block)
		builder__add_jumps(&builder, block);
	vec__for_each(&builder.blocks, block)
		builder__add_fall_through(&builder, block);

	vec__reserve(order, builder.ids.nr);
	if (reorders)
		ext_tsp__order(&builder.graph, order->v);
	for (; order->nr < builder.ids.nr; order->nr++)
		order->v[order->nr] = builder.ids.v[reorders ? order->v[order->nr] : order->nr];
	vec__for_each(&builder.blocks, block)
		if (keeps_cold && !block->count && block->mapped != builder.entry)
			vec__push(order, block->mapped->id);
	vec__exit(&builder.blocks);
	vec__exit(&builder.graph.blocks);
	vec__exit(&builder.graph.edges);
	vec__exit(&builder.ids);
}
