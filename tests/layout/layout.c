// SPDX-License-Identifier: GPL-2.0
#include "tests/tests.h"
#include "util/convert/layout/block-map.h"
#include "util/convert/layout/ext-tsp.h"

#define MOST_BLOCKS 7

static unsigned int seed = 1;

static unsigned int below(unsigned int limit)
{
	return rand_r(&seed) % limit;
}

/* The ext-TSP score, as its paper defines it. */
static double score(const struct layout_graph *graph, const u32 *order)
{
	double starts[MOST_BLOCKS] = {}, at = 0, sum = 0;

	for (size_t i = 0; i < graph->blocks.nr; i++) {
		starts[order[i]] = at;
		at += graph->blocks.v[order[i]].size;
	}
	vec__for_each(&graph->edges, edge) {
		double jump = starts[edge->to] - starts[edge->from] -
			      graph->blocks.v[edge->from].size;
		double reach = jump > 0 ? jump / 1024 : -jump / 680;

		sum += edge->count * (!jump ? 1 : reach < 1 ? 0.1 * (1 - reach) : 0);
	}
	return sum;
}

/* The best score of all the orders that start with the first @fixed blocks of @order. */
static double best_score(const struct layout_graph *graph, u32 *order, size_t fixed)
{
	double best = score(graph, order);

	for (size_t i = fixed; i < graph->blocks.nr; i++) {
		u32 moved = order[i];
		double found;

		order[i] = order[fixed];
		order[fixed] = moved;
		found = best_score(graph, order, fixed + 1);
		best = max(best, found);
		order[fixed] = order[i];
		order[i] = moved;
	}
	return best;
}

static int test__near_the_best(void)
{
	double ours = 0, best = 0;

	for (int round = 0; round < 300; round++) {
		u32 nr = 1 + below(MOST_BLOCKS), order[MOST_BLOCKS], seen = 0;
		struct layout_graph graph = {};

		for (u32 i = 0; i < nr; i++) {
			vec__push(&graph.blocks, { 1 + below(200), below(1000) });
			for (u32 edges = 1 + below(2); edges--;)
				vec__push(&graph.edges, { i, below(nr), below(1000) });
		}
		ext_tsp__order(&graph, order);
		for (u32 i = 0; i < nr; i++)
			seen |= 1U << order[i];
		TEST_ASSERT_EQUAL(seen, (1U << nr) - 1);
		TEST_ASSERT_EQUAL(order[0], 0);
		ours += score(&graph, order);
		best += best_score(&graph, order, 1);
		vec__exit(&graph.blocks);
		vec__exit(&graph.edges);
	}
	printf("%f of the best score\n", ours / best);
	TEST_ASSERT(ours > 0.98 * best);
	return TEST_OK;
}

static void put_number(FILE *fp, u64 number)
{
	for (; number > 0x7f; number >>= 7)
		fputc(number | 0x80, fp);
	fputc(number, fp);
}

/* Write one function as Clang 19 does or, with @calls, as Clang 21 does. */
static void put_function(FILE *fp, struct mapped_block *blocks, size_t nr, u64 address, bool calls)
{
	fputc(calls ? 3 : 2, fp);
	fputc(calls ? 32 : 0, fp);
	fwrite(&address, sizeof(address), 1, fp);
	put_number(fp, nr);
	for (struct mapped_block *block = blocks; block < blocks + nr; block++) {
		u32 gap = below(16), to_call = calls ? below(300) : 0, rest = below(300);

		*block = (struct mapped_block){ address + gap, to_call + rest, below(100000),
						below(2), below(2) };
		address = block->address + block->size;
		put_number(fp, block->id);
		put_number(fp, gap);
		if (calls) {
			put_number(fp, 1);
			put_number(fp, to_call);
		}
		put_number(fp, rest);
		put_number(fp, block->returns | block->falls_through << 3);
	}
}

static int test__block_maps(void)
{
	for (int round = 0; round < 200; round++) {
		struct mapped_block blocks[MOST_BLOCKS];
		size_t size, nr = 1 + below(MOST_BLOCKS);
		struct block_map map = {};
		struct error err;
		char *data;
		FILE *fp = open_memstream(&data, &size);

		put_function(fp, blocks, nr, (u64)below(1 << 30) << 8, round & 1);
		TEST_ASSERT(!fclose(fp));
		TEST_ASSERT_OK(block_map__parse(&map, cursor__over("map", data, size), &err), &err);
		TEST_ASSERT(block_map__find(&map, blocks[0].address));
		TEST_ASSERT_EQUAL(map.blocks.nr, nr);
		for (size_t i = 0; i < nr; i++) {
			const struct mapped_block *read = &map.blocks.v[i];

			TEST_ASSERT_EQUAL(read->address, blocks[i].address);
			TEST_ASSERT_EQUAL(read->size, blocks[i].size);
			TEST_ASSERT_EQUAL(read->id, blocks[i].id);
			TEST_ASSERT_EQUAL(read->returns, blocks[i].returns);
			TEST_ASSERT_EQUAL(read->falls_through, blocks[i].falls_through);
		}
		block_map__exit(&map);
		TEST_ASSERT(block_map__parse(&map, cursor__over("map", data, 1 + below(size - 1)),
					     &err));
		TEST_ASSERT_EQUAL(map.blocks.nr, 0);
		data[0] = 9;
		TEST_ASSERT(block_map__parse(&map, cursor__over("map", data, size), &err));
		TEST_ASSERT_HAS(err.msg, "version 9");
		free(data);
	}
	return TEST_OK;
}

DEFINE_SUITE(layout, "code layout",
	     TEST_CASE("ext-TSP comes near the best of all orders", near_the_best),
	     TEST_CASE("maps of basic blocks are read back, and damaged ones refused", block_maps));
