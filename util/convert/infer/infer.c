// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "util/base/debug.h"
#include "util/base/hashmap.h"
#include "util/convert/infer/estimate.h"
#include "util/convert/infer/infer.h"
#include "util/convert/infer/xref.h"

#define ROUNDS 6

/* The weight, in samples, of a hint between caller and callee; less with unknown callers. */
#define HINT_EVENTS 12
#define WEAK_HINT_EVENTS 2
/* A function with about this many samples or calls has a reliable count. */
#define SURE_SAMPLES 20
#define SURE_CALLS 0.2
#define MAX_DISAGREEMENT 10
#define MAX_UNSAMPLED_SITES 4
/* Chance explains why a function that should have got up to this many samples has none. */
#define MAX_MISSING_SAMPLES 4
#define DOUBTED_CALL_RATE 1000

/* A function, with the call counts estimated for its direct callers. */
struct callee {
	struct estimate est;
	double calls;
	bool is_overcounted; /* It has no sample, though those calls once implied many. */
	const struct xref_call *sites; /* all its callers, if @nr_sites is not 0 */
	size_t nr_sites;
	bool usable;
};

struct inference {
	const struct binary *binary;
	const struct counts *sampled;
	VEC(struct callee *) functions;
	struct hashmap by_address; /* of struct callee */
	struct xref xref;
	struct noreturn noreturn;
	struct counts out;
};

/* Return the record of @function, which is added if it is new. */
static struct callee *inference__add(struct inference *inf, const struct elf_symbol *function)
{
	struct hashmap_entry *entry = hashmap__get(&inf->by_address, function->address, 0);
	struct callee *callee = entry->ptr;

	if (callee)
		return callee;
	entry->ptr = callee = xcalloc(1, sizeof(*callee));
	vec__push(&inf->functions, callee);
	callee->usable = !estimate__init(&callee->est, inf->binary, function, inf->sampled,
					 &inf->noreturn);
	return callee;
}

/* Returns false if most samples lie in no function that can be decoded. */
static bool inference__add_sampled(struct inference *inf)
{
	double balance = 0;

	vec__for_each(&inf->sampled->spans, span) {
		const struct elf_symbol *function = binary__symbol_at(inf->binary, span->start);
		struct callee *callee = function ? inference__add(inf, function) : NULL;

		if (!callee || !callee->usable) {
			balance -= span->count;
			vec__push(&inf->out.spans, { span->start, span->end,
						     span->count * INFER_SCALE, span->first_time });
			continue;
		}
		balance += span->count;
		if (!callee->est.first_time || span->first_time < callee->est.first_time)
			callee->est.first_time = span->first_time;
	}
	return balance > 0;
}

/* How often @insn of @block calls the function at its target, tail calls included. */
static double calls_by(const struct estimate *est, u32 block, const struct cfg_insn *insn)
{
	if (!insn->is.target)
		return 0;
	if (insn->is.flow == INSN_CALL)
		return est->blocks[block].flow;
	return est->cfg.blocks.v[block].taken == CFG_OUTSIDE ? est->blocks[block].taken : 0;
}

typedef void (*call_fn)(struct inference *inf, struct estimate *caller, u32 index, u64 target,
			double calls);

static void inference__each_call(struct inference *inf, call_fn visit)
{
	for (size_t f = 0, nr = inf->functions.nr; f < nr; f++) {
		struct estimate *est = &inf->functions.v[f]->est;

		for (u32 b = 0; inf->functions.v[f]->usable && b < est->cfg.blocks.nr; b++) {
			const struct cfg_block *block = &est->cfg.blocks.v[b];

			for (u32 i = 0; i < block->nr; i++) {
				const struct cfg_insn *insn = &est->cfg.insns.v[block->first + i];
				double calls = calls_by(est, b, insn);

				if (calls > 0)
					visit(inf, est, b, insn->is.target, calls);
			}
		}
	}
}

static struct callee *inference__find(const struct inference *inf, u64 addr)
{
	const struct hashmap_entry *entry = hashmap__find(&inf->by_address, addr, 0);

	return entry ? entry->ptr : NULL;
}

/* A short function may have run often and still have no sample. */
static void count_call(struct inference *inf, struct estimate *caller __maybe_unused,
		       u32 index __maybe_unused, u64 target, double calls)
{
	struct callee *callee = inference__find(inf, target);

	if (!callee && calls * INFER_SCALE >= 1) {
		const struct elf_symbol *function = binary__symbol_at(inf->binary, target);

		if (function && function->address == target)
			callee = inference__add(inf, function);
	}
	if (callee)
		callee->calls += calls;
}

/* Divide the entry count that a callee's samples imply among its call sites. */
static void hint_caller(struct inference *inf, struct estimate *caller, u32 index, u64 target,
			double calls)
{
	struct block_estimate *block = &caller->blocks[index];
	const struct callee *callee = inference__find(inf, target);
	double ratio, events;

	if (!callee || !callee->nr_sites || !callee->est.entries)
		return;
	ratio = callee->est.entries / callee->calls;
	events = HINT_EVENTS * callee->est.samples / (callee->est.samples + SURE_SAMPLES) * calls /
		 callee->calls;
	block->hint.events += events;
	block->hint.rate += events / (block->flow * ratio);
}

/*
 * No single call site expects a sample in a short callee, so noise can give each of them some calls.
 * If together they expect many samples and there is none, that counts against all of them.
 */
static void doubt_call(struct inference *inf, struct estimate *caller, u32 index, u64 target,
		       double calls)
{
	struct callee *callee = inference__find(inf, target);

	/* A block in a loop may be needed to explain the samples of the rest of the loop. */
	if (!callee || !callee->usable || callee->est.samples || caller->blocks[index].samples ||
	    calls > caller->entries * 1.1)
		return;
	callee->is_overcounted |= callee->calls * callee->est.blocks[0].cost > MAX_MISSING_SAMPLES;
	if (callee->is_overcounted && cfg__can_avoid(&caller->cfg, index))
		caller->blocks[index].hint.rate += DOUBTED_CALL_RATE;
}

/* A short loop around a long function may have no sample of its own. */
static void inference__add_callers(struct inference *inf)
{
	for (size_t i = 0, nr = inf->functions.nr; i < nr; i++) {
		const struct callee *callee = inf->functions.v[i];

		if (callee->nr_sites > MAX_UNSAMPLED_SITES || callee->est.samples < SURE_SAMPLES ||
		    callee->calls * 4 > callee->est.entries)
			continue;
		for (size_t site = 0; site < callee->nr_sites; site++)
			inference__add(inf, callee->sites[site].caller);
	}
}

static void forget_hints(struct callee *callee)
{
	callee->calls = 0;
	callee->est.entry_hint = (struct hint){};
	for (u32 i = 0; callee->usable && i < callee->est.cfg.blocks.nr; i++)
		callee->est.blocks[i].hint = (struct hint){};
}

static void hint_callee(struct callee *callee)
{
	double events = callee->nr_sites ? HINT_EVENTS : WEAK_HINT_EVENTS;

	/* It is called indirectly, or its callers' counts do not reflect it yet. */
	if (callee->est.entries >= callee->calls * MAX_DISAGREEMENT)
		return;
	events *= callee->calls / (callee->calls + SURE_CALLS);
	callee->est.entry_hint = (struct hint){ events, events / callee->calls };
}

/* Propagate counts between callers and callees. */
static void inference__exchange(struct inference *inf)
{
	vec__for_each(&inf->functions, function) {
		struct callee *callee = *function;

		forget_hints(callee);
		if (callee->usable)
			callee->nr_sites = xref__calls(&inf->xref, callee->est.function->address,
						       &callee->sites);
	}
	inference__each_call(inf, count_call);
	inference__each_call(inf, hint_caller);
	inference__each_call(inf, doubt_call);
	inference__add_callers(inf);
	vec__for_each(&inf->functions, function)
		hint_callee(*function);
}

static void inference__solve(struct inference *inf)
{
	xref__build(&inf->xref, inf->binary);
	for (int round = 0; round < ROUNDS; round++) {
		if (round)
			inference__exchange(inf);
		for (size_t i = 0; i < inf->functions.nr; i++) {
			if (inf->functions.v[i]->usable)
				estimate__solve(&inf->functions.v[i]->est);
			progress__update("Inferring counts", round * inf->functions.nr + i,
					 ROUNDS * inf->functions.nr);
		}
	}
	progress__end();
}

/* Give counts to a path from the entry to each sampled loop, even if it has no samples. */
static void round_blocks(const struct estimate *est, u64 *counts)
{
	size_t nr = est->cfg.blocks.nr;
	u32 *order = xcalloc(nr, 2 * sizeof(*order)), *parents, reached;

	parents = order + nr;
	for (size_t i = 0; i < nr; i++)
		counts[i] = fmax(round(est->blocks[i].flow * INFER_SCALE),
				 est->blocks[i].samples > 0);
	reached = cfg__search(&est->cfg, CFG_NONE, order, parents);
	for (u32 i = 0; i < reached; i++) {
		const struct cfg_block *block = &est->cfg.blocks.v[order[i]];
		u32 successors[] = { block->next, block->taken };

		if (!counts[order[i]])
			continue;
		for (u32 way = parents[order[i]]; way != CFG_NONE && !counts[way];
		     way = parents[way])
			counts[way] = 1;
		/* The successors of this block are now reachable too. */
		for (int j = 0; j < 2; j++)
			if (successors[j] && successors[j] < nr)
				parents[successors[j]] = order[i];
	}
	free(order);
}

/* Divide @count among the targets of the calls recorded at @addr, in their proportions. */
static void emit_indirect_call(struct inference *inf, u64 addr, u64 count)
{
	const struct counts *sampled = inf->sampled;
	size_t first = vec__count_below(&sampled->branches, from, addr), end = first;
	double total = 0;

	for (; end < sampled->branches.nr && sampled->branches.v[end].from == addr; end++)
		total += sampled->branches.v[end].count;
	for (size_t i = first; i < end; i++) {
		u64 share = ceil(count * (sampled->branches.v[i].count / total));

		vec__push(&inf->out.branches, { addr, sampled->branches.v[i].to, share, 0 });
	}
}

static void emit_block(struct inference *inf, const struct estimate *est, u32 index, u64 count)
{
	const struct cfg_block *block = &est->cfg.blocks.v[index];
	const struct cfg_insn *first = &est->cfg.insns.v[block->first],
			      *last = cfg__last(&est->cfg, block);
	u64 taken = last->is.flow == INSN_BRANCH ?
			    fmin(round(est->blocks[index].taken * INFER_SCALE), count) :
			    count;

	vec__push(&inf->out.spans,
		  { first->addr, last->addr + last->is.size, count, est->first_time });
	vec__push(&inf->out.ranges, { first->addr, last->addr, count });
	for (const struct cfg_insn *insn = first; insn <= last; insn++) {
		u64 times = insn->is.flow == INSN_CALL ? count : taken;

		if (insn->is.target && times)
			vec__push(&inf->out.branches, { insn->addr, insn->is.target, times, 0 });
		else if (insn->is.flow == INSN_CALL)
			emit_indirect_call(inf, insn->addr, count);
	}
}

static void emit_function(struct inference *inf, const struct estimate *est)
{
	u64 *counts = xcalloc(est->cfg.blocks.nr, sizeof(*counts));

	round_blocks(est, counts);
	for (u32 i = 0; i < est->cfg.blocks.nr; i++)
		if (counts[i])
			emit_block(inf, est, i, counts[i]);
	free(counts);
}

static int by_span_start(const void *a, const void *b)
{
	return compare(((const struct span *)a)->start, ((const struct span *)b)->start);
}

static int by_range_start(const void *a, const void *b)
{
	return compare(((const struct range *)a)->start, ((const struct range *)b)->start);
}

/* Symbols may overlap, and spans must not. */
static void sort_spans(struct counts *counts)
{
	size_t nr = 0;

	vec__sort(&counts->spans, by_span_start);
	vec__for_each(&counts->spans, span)
		if (!nr || span->start >= counts->spans.v[nr - 1].end)
			counts->spans.v[nr++] = *span;
	counts->spans.nr = nr;
}

void counts__infer(struct counts *counts, const struct binary *binary)
{
	struct inference inf = { .binary = binary, .sampled = counts, .out.kind = COUNTS_INFERRED };
	bool decoded;

	noreturn__init(&inf.noreturn, binary);
	decoded = inference__add_sampled(&inf);
	if (decoded)
		inference__solve(&inf);
	vec__for_each(&inf.functions, function) {
		if (decoded && (*function)->usable)
			emit_function(&inf, &(*function)->est);
		estimate__exit(&(*function)->est);
		free(*function);
	}
	vec__exit(&inf.functions);
	hashmap__exit(&inf.by_address);
	xref__exit(&inf.xref);
	noreturn__exit(&inf.noreturn);
	if (!decoded) {
		counts__exit(&inf.out);
		return;
	}
	sort_spans(&inf.out);
	vec__sort(&inf.out.ranges, by_range_start);
	counts__sort_branches(&inf.out);
	counts__exit(counts);
	*counts = inf.out;
}
