// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include "util/base/hashmap.h"
#include "util/convert/layout/ext-tsp.h"

#define JUMP_SCORE 0.1
#define FORWARD_REACH 1024 /* bytes */
#define BACKWARD_REACH 680
/* A chain of up to this many blocks is tried split at each; a longer one only next to a join. */
#define SHORT_CHAIN 64
/* A chain that is longer still is not split. */
#define LONG_CHAIN 1024
#define MIN_GAIN 1e-6

typedef VEC(const struct layout_edge *) edge_list;

struct chain {
	VEC(u32) blocks;
	edge_list edges; /* These edges have both ends in the chain. */
	u64 size;
	double count, score;
};

struct place {
	struct chain *chain;
	u32 index;
	u64 offset;
};

/* A merge joins these three segments, in some order. */
enum segment {
	HEAD, /* This is the first part of the chain that is split. */
	TAIL,
	OTHER,
	NR_SEGMENTS
};

struct merge {
	struct chain *split, *other;
	u32 cut; /* the number of blocks in HEAD; all of them, if nothing is split */
	const enum segment *order;
	double gain;
};

/* Two chains with edges between them. */
struct pair {
	struct chain *chains[2];
	edge_list edges;
	struct merge best; /* Its ->split is NULL until the best merge has been computed. */
};

struct solver {
	const struct layout_graph *graph;
	struct chain *chains; /* Each chain is indexed by the single block that it started with. */
	struct place *places; /* by block */
	VEC(struct pair) pairs;
	struct hashmap pair_index;
};

static const enum segment orders[][NR_SEGMENTS] = {
	{ HEAD, OTHER, TAIL },
	{ OTHER, TAIL, HEAD },
	{ TAIL, HEAD, OTHER },
	{ TAIL, OTHER, HEAD },
};

static double edge_score(u64 from_end, u64 to, u64 count)
{
	double distance = to > from_end ? (double)(to - from_end) / FORWARD_REACH :
					  (double)(from_end - to) / BACKWARD_REACH;

	return to == from_end ? count : distance < 1 ? count * JUMP_SCORE * (1 - distance) : 0;
}

static u64 block_size(const struct solver *solver, u32 block)
{
	return solver->graph->blocks.v[block].size ?: 1;
}

static u64 merged_offset(const struct solver *solver, const struct merge *merge, const u64 *shifts,
			 u32 block)
{
	const struct place *place = &solver->places[block];

	return place->offset + shifts[place->chain != merge->split ? OTHER :
				      place->index < merge->cut	   ? HEAD :
								     TAIL];
}

static double merged_score(const struct solver *solver, const struct merge *merge,
			   const edge_list *edges)
{
	const struct chain *split = merge->split;
	u64 head = merge->cut < split->blocks.nr ?
			   solver->places[split->blocks.v[merge->cut]].offset :
			   split->size;
	u64 sizes[] = { head, split->size - head, merge->other->size }, shifts[NR_SEGMENTS] = {},
	    at = 0;
	double score = 0;

	for (int i = 0; i < NR_SEGMENTS; i++) {
		shifts[merge->order[i]] = at;
		at += sizes[merge->order[i]];
	}
	shifts[TAIL] -= head;
	vec__for_each(edges, edge)
		score += edge_score(merged_offset(solver, merge, shifts, (*edge)->from) +
					    block_size(solver, (*edge)->from),
				    merged_offset(solver, merge, shifts, (*edge)->to),
				    (*edge)->count);
	return score;
}

static void pair__try(struct pair *pair, const struct solver *solver, struct merge merge)
{
	const struct chain *with_entry = solver->places[0].chain;

	if ((with_entry == merge.split && merge.order[0] != HEAD) ||
	    (with_entry == merge.other && merge.order[0] != OTHER))
		return;
	merge.gain = merged_score(solver, &merge, &pair->edges);
	if (merge.cut < merge.split->blocks.nr)
		merge.gain += merged_score(solver, &merge, &merge.split->edges) -
			      merge.split->score;
	if (merge.gain > pair->best.gain + MIN_GAIN)
		pair->best = merge;
}

static void pair__try_cut(struct pair *pair, const struct solver *solver, int side, u32 cut)
{
	struct chain *split = pair->chains[side];

	for (size_t i = 0; cut && cut < split->blocks.nr && i < ARRAY_SIZE(orders); i++)
		pair__try(pair, solver,
			  (struct merge){ split, pair->chains[!side], cut, orders[i], 0 });
}

static void pair__find_best(struct pair *pair, const struct solver *solver)
{
	pair->best = (struct merge){ .split = pair->chains[0] };
	for (int side = 0; side < 2; side++) {
		struct chain *split = pair->chains[side], *other = pair->chains[!side];
		size_t nr = split->blocks.nr;

		pair__try(pair, solver, (struct merge){ split, other, nr, orders[0], 0 });
		for (u32 cut = 1; nr <= SHORT_CHAIN && cut < nr; cut++)
			pair__try_cut(pair, solver, side, cut);
		if (nr <= SHORT_CHAIN || nr > LONG_CHAIN)
			continue;
		vec__for_each(&pair->edges, edge) {
			if ((*edge)->to == other->blocks.v[0])
				pair__try_cut(pair, solver, side,
					      solver->places[(*edge)->from].index + 1);
			if ((*edge)->from == other->blocks.v[other->blocks.nr - 1])
				pair__try_cut(pair, solver, side,
					      solver->places[(*edge)->to].index);
		}
	}
}

/* Give @edge to the chain, or the pair of chains, that its ends are in. */
static void solver__file_edge(struct solver *solver, const struct layout_edge *edge)
{
	struct chain *from = solver->places[edge->from].chain, *to = solver->places[edge->to].chain;
	struct chain *low = min(from, to), *high = max(from, to);
	struct hashmap_entry *entry;
	struct pair *pair;

	if (from == to) {
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each block has a chain. */
		vec__push(&from->edges, edge);
		return;
	}
	entry = hashmap__get(&solver->pair_index, (uintptr_t)low, (uintptr_t)high);
	if (!entry->val)
		vec__push(&solver->pairs, { .chains = { low, high } });
	entry->val = entry->val ?: solver->pairs.nr;
	pair = &solver->pairs.v[entry->val - 1];
	pair->best.split = NULL;
	vec__push(&pair->edges, edge);
}

static void chain__settle(struct chain *chain, struct solver *solver)
{
	chain->size = chain->count = 0;
	vec__for_each(&chain->blocks, block) {
		solver->places[*block] = (struct place){ chain, block - chain->blocks.v,
							 chain->size };
		chain->size += block_size(solver, *block);
		chain->count += solver->graph->blocks.v[*block].count;
	}
}

static void chain__score(struct chain *chain, const struct solver *solver)
{
	chain->score = 0;
	vec__for_each(&chain->edges, edge)
		chain->score += edge_score(solver->places[(*edge)->from].offset +
						   block_size(solver, (*edge)->from),
					   solver->places[(*edge)->to].offset, (*edge)->count);
}

static void solver__refile(struct solver *solver, edge_list edges)
{
	vec__for_each(&edges, edge)
		solver__file_edge(solver, *edge);
	vec__exit(&edges);
}

/* The split chain takes all the blocks and edges of the other. */
static void solver__merge(struct solver *solver, struct merge merge)
{
	struct chain *split = merge.split, *other = merge.other;
	const u32 *starts[] = { split->blocks.v, split->blocks.v + merge.cut, other->blocks.v };
	size_t lengths[] = { merge.cut, split->blocks.nr - merge.cut, other->blocks.nr };
	typeof(split->blocks) blocks = {};

	for (int i = 0; i < NR_SEGMENTS; i++)
		vec__append(&blocks, starts[merge.order[i]], lengths[merge.order[i]]);
	vec__exit(&split->blocks);
	vec__exit(&other->blocks);
	split->blocks = blocks;
	chain__settle(split, solver);
	solver__refile(solver, other->edges);
	other->edges = (edge_list){};
	for (size_t i = 0; i < solver->pairs.nr; i++) {
		struct pair *pair = &solver->pairs.v[i];
		edge_list edges = pair->edges;

		if (pair->chains[0] == other || pair->chains[1] == other) {
			*pair = (struct pair){};
			solver__refile(solver, edges);
		} else if (pair->chains[0] == split || pair->chains[1] == split) {
			pair->best.split = NULL;
		}
	}
	chain__score(split, solver);
}

static struct merge solver__best_merge(struct solver *solver)
{
	struct merge best = {};

	vec__for_each(&solver->pairs, pair) {
		if (pair->edges.nr && !pair->best.split)
			pair__find_best(pair, solver);
		if (pair->best.gain > best.gain)
			best = pair->best;
	}
	return best;
}

static void solver__run(struct solver *solver)
{
	const struct layout_graph *graph = solver->graph;
	int ret = 0;

	for (u32 i = 0; i < graph->blocks.nr; i++) {
		vec__push(&solver->chains[i].blocks, i);
		chain__settle(&solver->chains[i], solver);
	}
	/* A block's edge to itself scores the same in any order. */
	vec__for_each(&graph->edges, edge)
		if (edge->from != edge->to)
			solver__file_edge(solver, edge);
	while (!ret) {
		struct merge merge = solver__best_merge(solver);

		if (!merge.split)
			break;
		solver__merge(solver, merge);
	}
}

/* The entry's chain comes first, then the others by density, then the empty ones. */
static int compare_chains(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;

	if (!a->blocks.nr || !b->blocks.nr)
		return compare(b->blocks.nr, a->blocks.nr);
	return compare(!b->blocks.v[0], !a->blocks.v[0])	       ?:
		       compare(b->count / b->size, a->count / a->size) ?:
		       compare(a->blocks.v[0], b->blocks.v[0]);
}

void ext_tsp__order(const struct layout_graph *graph, u32 *order)
{
	size_t nr = graph->blocks.nr;
	struct solver solver = { .graph = graph };

	for (u32 i = 0; i < nr; i++)
		order[i] = i;
	if (!nr || graph->edges.nr > EXT_TSP_MAX_EDGES)
		return;
	solver.chains = xcalloc(nr, sizeof(*solver.chains));
	solver.places = xcalloc(nr, sizeof(*solver.places));
	solver__run(&solver);
	qsort(solver.chains, nr, sizeof(*solver.chains), compare_chains);
	for (size_t i = 0; solver.chains && i < nr; i++) {
		vec__for_each(&solver.chains[i].blocks, block)
			*order++ = *block;
		vec__exit(&solver.chains[i].blocks);
		vec__exit(&solver.chains[i].edges);
	}
	vec__for_each(&solver.pairs, pair)
		vec__exit(&pair->edges);
	vec__exit(&solver.pairs);
	hashmap__exit(&solver.pair_index);
	free(solver.chains);
	free(solver.places);
}
