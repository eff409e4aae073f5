// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "util/convert/infer/estimate.h"

/* The time that arriving by a branch takes, where a simple instruction takes 1. */
#define BRANCH_COST 1.5
#define INDIRECT_COST 4
/* An instruction with this many times its neighbours' samples has stalled. */
#define STALL_FACTOR 8
/* The variance of a block's cost. The part from single instructions shrinks in long blocks. */
#define BLOCK_VARIANCE 0.2
#define INSN_VARIANCE 2.0
#define MAX_FITS 8

/* What is assumed of an arc with no evidence: a small part of one sample. */
#define PRIOR_EVENTS 0.001
#define EDGE_RATE 1e-3
/* Flow may appear or vanish anywhere, as with longjmp(), but only as a last resort. */
#define LEAK_RATE 1e4
#define LEAK_EVENTS 1e-4
#define ORPHAN_RATE 100

/* Node 0 is the world outside the function, and node 1 leads to the cases of indirect jumps. */
#define SWITCH_NODE 1

static u32 node_in(u32 block)
{
	return block == CFG_OUTSIDE ? 0 : block == CFG_SWITCH ? SWITCH_NODE : 2 + 2 * block;
}

static u32 node_out(u32 block)
{
	return node_in(block) + 1;
}

/* A sample lands on the instruction after the one that took the time. */
static double cost_before(const struct cfg_block *block, const struct cfg_insn *insns, u32 i)
{
	if (!i)
		return block->is_case ? INDIRECT_COST : BRANCH_COST;
	return insns[i - 1].is.flow == INSN_CALL ? BRANCH_COST : insns[i - 1].is.cost;
}

/*
 * An instruction that stalls collects samples out of all proportion to how often it runs.
 * Cut the worst one's samples down towards what the rest of its block makes plausible.
 */
static void weigh_block(struct estimate *est, u32 index, const struct counts *sampled)
{
	const struct cfg_block *block = &est->cfg.blocks.v[index];
	const struct cfg_insn *insns = &est->cfg.insns.v[block->first];
	struct block_estimate *weighed = &est->blocks[index];
	double most = 0, most_cost = 0;

	for (u32 i = 0; i < block->nr; i++) {
		double samples = counts__at(sampled, insns[i].addr);
		double cost = cost_before(block, insns, i);

		weighed->samples += samples;
		weighed->cost += cost;
		if (samples > most) {
			most = samples;
			most_cost = cost;
		}
	}
	est->samples += weighed->samples;
	if (block->nr > 1 && most) {
		double rest = weighed->samples - most;
		double plausible =
			(rest + 1) / (weighed->cost - most_cost) * most_cost * STALL_FACTOR + 1;

		if (most > plausible)
			weighed->samples = rest + sqrt(plausible * most);
	}
	weighed->flow = weighed->samples / weighed->cost;
	weighed->spread = BLOCK_VARIANCE + INSN_VARIANCE / block->nr;
}

static void add_arc(struct estimate *est, u32 from, u32 to, double events, double rate)
{
	vec__push(&est->net.arcs, { from, to, events, rate, 0 });
}

/* Code that never returns is a way out only where a sample shows that the block went there. */
static bool is_dead_end(const struct estimate *est, u32 index)
{
	const struct cfg_insn *last = cfg__last(&est->cfg, &est->cfg.blocks.v[index]);

	return last->never_returns && (last->is.flow == INSN_BRANCH || !est->blocks[index].samples);
}

static void add_edges(struct estimate *est, u32 index)
{
	const struct cfg_block *block = &est->cfg.blocks.v[index];

	if (block->next != CFG_NONE)
		add_arc(est, node_out(index), node_in(block->next), PRIOR_EVENTS, EDGE_RATE);
	if (block->taken != CFG_NONE) {
		est->blocks[index].taken_arc = est->net.arcs.nr;
		if (is_dead_end(est, index))
			add_arc(est, node_out(index), 0, LEAK_EVENTS, LEAK_RATE);
		else
			add_arc(est, node_out(index), node_in(block->taken), PRIOR_EVENTS,
				EDGE_RATE);
	}
	if (block->is_case)
		add_arc(est, SWITCH_NODE, node_in(index), PRIOR_EVENTS, EDGE_RATE);
	add_arc(est, 0, node_in(index), LEAK_EVENTS, block->is_orphan ? ORPHAN_RATE : LEAK_RATE);
	add_arc(est, node_out(index), 0, LEAK_EVENTS, LEAK_RATE);
}

/* The first arcs run through the blocks, in order; the next one enters the function. */
static void estimate__connect(struct estimate *est)
{
	u32 nr = est->cfg.blocks.nr;

	est->net.nr_nodes = node_in(nr);
	for (u32 i = 0; i < nr; i++)
		add_arc(est, node_in(i), node_out(i), 0, 0);
	add_arc(est, 0, node_in(0), 0, 0);
	for (u32 i = 0; i < nr; i++)
		add_edges(est, i);
	/* An indirect jump may be a call in tail position. */
	add_arc(est, SWITCH_NODE, 0, PRIOR_EVENTS, EDGE_RATE);
	add_arc(est, 0, SWITCH_NODE, LEAK_EVENTS, LEAK_RATE);
}

int estimate__init(struct estimate *est, const struct binary *binary,
		   const struct elf_symbol *function, const struct counts *sampled,
		   struct noreturn *noreturn)
{
	int ret = cfg__build(&est->cfg, binary, function, noreturn);

	if (ret)
		return ret;
	est->function = function;
	est->blocks = xcalloc(est->cfg.blocks.nr, sizeof(*est->blocks));
	for (u32 i = 0; i < est->cfg.blocks.nr; i++)
		weigh_block(est, i, sampled);
	estimate__connect(est);
	return 0;
}

/* The variance of a block's cost limits the weight of its samples, however many they are. */
static double trust_in(const struct block_estimate *block, double flow)
{
	return 1 / (1 + block->spread * flow * block->cost);
}

/* Solve once, weighting each block by its previous flow. Sets *@again if that was far off. */
static int estimate__fit(struct estimate *est, bool *again)
{
	struct arc *arcs = est->net.arcs.v;
	size_t nr = est->cfg.blocks.nr;
	int ret;

	for (size_t i = 0; i < nr; i++) {
		const struct block_estimate *block = &est->blocks[i];
		double trust = trust_in(block, block->flow);

		arcs[i].events = trust * block->samples + block->hint.events + PRIOR_EVENTS;
		arcs[i].rate = trust * block->cost + block->hint.rate;
	}
	arcs[nr].events = est->entry_hint.events + PRIOR_EVENTS;
	arcs[nr].rate = est->entry_hint.rate + EDGE_RATE;

	ret = network__solve(&est->net);
	*again = false;
	for (size_t i = 0; !ret && i < nr; i++) {
		struct block_estimate *block = &est->blocks[i];

		*again |= block->hint.events &&
			  trust_in(block, arcs[i].flow) * 2 < trust_in(block, block->flow);
		block->flow = arcs[i].flow;
		block->taken = block->taken_arc ? arcs[block->taken_arc].flow : 0;
	}
	est->entries = ret ? est->blocks[0].flow : arcs[nr].flow;
	return ret;
}

void estimate__solve(struct estimate *est)
{
	bool again = true;

	/* In a graph too tangled to solve, each block keeps its own samples, evened out. */
	for (int i = 0; again && i < MAX_FITS; i++)
		if (estimate__fit(est, &again))
			break;
}

void estimate__exit(struct estimate *est)
{
	network__exit(&est->net);
	cfg__exit(&est->cfg);
	free(est->blocks);
}
