// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/base/hashmap.h"
#include "util/convert/layout/function-order.h"

/* A function joins its caller's chain only within these limits, which are also lld's. */
#define MAX_CHAIN_SIZE (1 << 20)
#define MIN_CALLER_SHARE 0.1
#define MAX_DENSITY_LOSS 8

struct node {
	const struct elf_symbol *symbol;
	double calls; /* This counts the calls from all callers. */
	double best_calls; /* This counts those from ->caller, the most frequent one. */
	struct node *caller;
	struct node *next; /* This function follows it in its chain. */
	struct node *joined; /* Following these leads to the chain's first node, which has NULL. */

	/* In a chain's first node, these are of the whole chain. */
	double weight; /* count times bytes */
	u64 size;
	struct node *last;
};

struct graph {
	const struct binary *binary;
	VEC(struct node) nodes; /* by address */
	struct hashmap positions; /* symbol -> its place in @nodes */
};

static void graph__add_nodes(struct graph *graph, const struct counts *counts)
{
	const struct span *last = counts->spans.v + counts->spans.nr;

	vec__for_each(&graph->binary->symbols, symbol) {
		u64 end = symbol->address + symbol->size;
		double weight = 0;

		if (binary__symbol_at(graph->binary, symbol->address) != symbol)
			continue;
		for (const struct span *span = counts__span_from(counts, symbol->address);
		     span < last && span->start < end; span++)
			weight += (double)span->count *
				  (min(span->end, end) - max(span->start, symbol->address));
		if (weight) {
			hashmap__add(&graph->positions, (uintptr_t)symbol, 0, graph->nodes.nr);
			vec__push(&graph->nodes,
				  { symbol, .weight = weight, .size = symbol->size });
		}
	}
	vec__for_each(&graph->nodes, node)
		node->last = node;
}

static struct node *graph__node_at(const struct graph *graph, u64 address)
{
	const struct elf_symbol *symbol = binary__symbol_at(graph->binary, address);
	const struct hashmap_entry *entry = hashmap__find(&graph->positions, (uintptr_t)symbol, 0);

	return entry ? &graph->nodes.v[entry->val] : NULL;
}

/* A branch to another function's first instruction is a call or a tail call. */
static void graph__find_callers(struct graph *graph, const struct counts *counts)
{
	struct hashmap sums = {};

	vec__for_each(&counts->branches, branch) {
		struct node *from = graph__node_at(graph, branch->from);
		struct node *to = graph__node_at(graph, branch->to);
		struct hashmap_entry *sum;

		if (!to || to == from || to->symbol->address != branch->to)
			continue;
		to->calls += branch->count;
		if (!from)
			continue;
		sum = hashmap__get(&sums, (uintptr_t)from, (uintptr_t)to);
		sum->val += branch->count;
		if (sum->val > to->best_calls) {
			to->best_calls = sum->val;
			to->caller = from;
		}
	}
	hashmap__exit(&sums);
}

static struct node *node__chain(struct node *node)
{
	for (; node->joined; node = node->joined)
		node->joined = node->joined->joined ?: node->joined;
	return node;
}

static double chain__density(const struct node *chain)
{
	return chain->weight / chain->size;
}

static int densest_first(const void *left, const void *right)
{
	const struct node *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(chain__density(b), chain__density(a)) ?: compare(a, b);
}

/* Append the chain that @node starts to that of its caller. */
static void node__follow_caller(struct node *node)
{
	struct node *chain = node->caller ? node__chain(node->caller) : node;
	u64 size = chain->size + node->size;

	if (chain == node || node->best_calls <= MIN_CALLER_SHARE * node->calls ||
	    size > MAX_CHAIN_SIZE ||
	    (chain->weight + node->weight) / size < chain__density(chain) / MAX_DENSITY_LOSS)
		return;
	chain->last->next = node;
	chain->last = node->last;
	chain->weight += node->weight;
	chain->size = size;
	node->joined = chain;
}

void function_order__build(function_order *order, const struct binary *binary,
			   const struct counts *counts)
{
	struct graph graph = { .binary = binary };
	VEC(struct node *) sorted = {};

	graph__add_nodes(&graph, counts);
	graph__find_callers(&graph, counts);
	vec__for_each(&graph.nodes, node)
		vec__push(&sorted, node);
	vec__sort(&sorted, densest_first);
	vec__for_each(&sorted, node)
		node__follow_caller(*node);
	vec__sort(&sorted, densest_first);
	vec__for_each(&sorted, chain)
		for (struct node *node = *chain; node && !(*chain)->joined; node = node->next)
			vec__push(order, node->symbol);
	vec__exit(&sorted);
	vec__exit(&graph.nodes);
	hashmap__exit(&graph.positions);
}
