// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/convert/count/code.h"
#include "util/convert/output/call-graph.h"
#include "util/profile/profile.h"

/* The size that is assumed of an instruction that cannot be decoded. */
#define USUAL_INSN_SIZE 4
/* A wrapper may call another, as that of an embedded type's method does. */
#define MAX_WRAPPERS 8

struct builder {
	struct call_graph *graph;
	struct binary *binary;
	const struct counts *counts;
	struct debuginfo *info;
	struct source_function *function;
	struct hashmap done; /* the functions that have been added */
	struct hashmap costs; /* (scope, line) of this function -> its position in ->costs, plus 1 */
	VEC(bool) entered; /* For each scope, this says whether its inlined call has an edge yet. */
	struct error *err;
};

static u64 count_instructions(struct builder *builder, const struct source_row *row)
{
	const struct counts *counts = builder->counts;
	const struct span *span = counts__span_from(counts, row->address);
	u64 end = row->address + row->size, sum = 0;

	for (; span < counts->spans.v + counts->spans.nr && span->start < end; span++) {
		u64 from = max(span->start, row->address), to = min(span->end, end);
		struct code_insn insn;

		builder->graph->placed = count__add(builder->graph->placed,
						    count__mul(span->count, to - from));
		for (u64 at = from; at < to; at += insn.size) {
			if (!code__decode(builder->binary, at, &insn))
				insn.size = USUAL_INSN_SIZE;
			sum = count__add(sum, span->count);
		}
	}
	return sum;
}

static void add_cost(struct builder *builder, const struct source_row *row, u64 instructions)
{
	struct hashmap_entry *entry = hashmap__get(&builder->costs, row->scope, row->line);
	const struct source_scope *scopes = builder->function->scopes.v;
	struct call_graph *graph = builder->graph;
	struct line_cost *cost;

	if (!entry->val) {
		size_t first = graph->frames.nr;

		vec__push(&graph->frames, { scopes[row->scope].decl, row->line });
		for (u32 i = row->scope; i; i = scopes[i].parent)
			vec__push(&graph->frames,
				  { scopes[scopes[i].parent].decl, scopes[i].call_line });
		vec__push(&graph->costs, { first, graph->frames.nr - first, 0 });
		entry->val = graph->costs.nr;
	}
	cost = &graph->costs.v[entry->val - 1];
	cost->instructions = count__add(cost->instructions, instructions);
}

/* An inlined call has no branch to count. It is taken to run as often as its first code that ran. */
static void add_inlined_calls(struct builder *builder, const struct source_row *row)
{
	const struct source_scope *scopes = builder->function->scopes.v;
	u64 count = counts__span_from(builder->counts, row->address)->count;

	for (u32 i = row->scope; i && !builder->entered.v[i]; i = scopes[i].parent) {
		struct frame caller = { scopes[scopes[i].parent].decl, scopes[i].call_line };

		builder->entered.v[i] = true;
		vec__push(&builder->graph->edges, { caller, scopes[i].decl, count });
	}
}

/* A jump to another function's entry is a tail call; one to the function's own is a loop. */
static int add_call(struct builder *builder, const struct source_row *row,
		    const struct branch *branch)
{
	struct frame caller = { builder->function->scopes.v[row->scope].decl, row->line };
	const struct elf_symbol *symbol = binary__symbol_at(builder->binary, branch->to);
	struct source_function *callee;
	struct code_insn insn;
	u64 end;
	int ret;

	if (branch->to == COUNTS_FOREIGN || (symbol && symbol->address != branch->to))
		return 0;
	ret = debuginfo__function_at(builder->info, branch->to, &callee, &end, builder->err);
	if (ret || !callee || callee->entry != branch->to)
		return ret;
	if (callee == builder->function && code__decode(builder->binary, branch->from, &insn) &&
	    insn.flow != INSN_CALL)
		return 0;
	vec__push(&builder->graph->edges, { caller, callee->decl, branch->count });
	return 0;
}

static void note_path(struct builder *builder, const struct source_row *row)
{
	const struct source_decl *decl = builder->function->scopes.v[row->scope].decl;
	struct hashmap_entry *entry;

	if (decl->path)
		return;
	entry = hashmap__get(&builder->graph->paths, (uintptr_t)decl, 0);
	if (!entry->ptr)
		entry->ptr = (void *)row->path;
}

static int add_row(struct builder *builder, const struct source_row *row)
{
	const struct counts *counts = builder->counts;
	u64 instructions = count_instructions(builder, row);
	int ret = 0;

	note_path(builder, row);
	if (instructions) {
		add_cost(builder, row, instructions);
		add_inlined_calls(builder, row);
	}
	for (size_t i = vec__count_below(&counts->branches, from, row->address);
	     !ret && i < counts->branches.nr &&
	     counts->branches.v[i].from - row->address < row->size;
	     i++)
		ret = add_call(builder, row, &counts->branches.v[i]);
	return ret;
}

static int add_function(struct builder *builder, struct source_function *function)
{
	int ret = debuginfo__read(builder->info, function, builder->err);

	builder->function = function;
	builder->entered.nr = 0;
	hashmap__clear(&builder->costs);
	while (!ret && builder->entered.nr < function->scopes.nr)
		vec__push(&builder->entered, false);
	vec__for_each(&function->rows, row)
		if (!ret && row->size)
			ret = add_row(builder, row);
	source_function__forget(function);
	return ret;
}

static int add_span(struct builder *builder, const struct span *span)
{
	for (u64 address = span->start; address < span->end;) {
		struct source_function *function;
		int ret = debuginfo__function_at(builder->info, address, &function, &address,
						 builder->err);

		if (!ret && function && !hashmap__find(&builder->done, (uintptr_t)function, 0)) {
			hashmap__get(&builder->done, (uintptr_t)function, 0);
			ret = add_function(builder, function);
		}
		if (ret)
			return ret;
	}
	return 0;
}

int call_graph__build(struct call_graph *graph, struct binary *binary, const struct counts *counts,
		      struct error *err)
{
	struct builder builder = { graph, binary, counts, .err = err };
	int ret = binary__debuginfo(binary, &builder.info, err);
	u64 all = 0;

	vec__for_each(&counts->spans, span) {
		ret = ret ?: add_span(&builder, span);
		all = count__add(all, count__mul(span->count, span->end - span->start));
	}
	graph->unplaced = all - min(all, graph->placed);
	hashmap__exit(&builder.done);
	hashmap__exit(&builder.costs);
	vec__exit(&builder.entered);
	return ret;
}

const char *call_graph__path(const struct call_graph *graph, const struct source_decl *decl)
{
	const struct hashmap_entry *entry = hashmap__find(&graph->paths, (uintptr_t)decl, 0);

	return decl->path ?: entry && entry->ptr ? entry->ptr : "";
}

static bool is_go_wrapper(const struct call_graph *graph, const struct source_decl *decl)
{
	return !decl->line || strstr(call_graph__path(graph, decl), "<autogenerated>");
}

void call_graph__skip_go_wrappers(struct call_graph *graph)
{
	struct hashmap wrapped = {}; /* a wrapper -> its hottest edge */
	size_t kept = 0;

	vec__for_each(&graph->edges, edge) {
		struct hashmap_entry *entry;

		if (!is_go_wrapper(graph, edge->caller.decl))
			continue;
		entry = hashmap__get(&wrapped, (uintptr_t)edge->caller.decl, 0);
		if (!entry->ptr || edge->count > ((struct call_edge *)entry->ptr)->count)
			entry->ptr = edge;
	}
	vec__for_each(&graph->edges, edge) {
		const struct hashmap_entry *entry;

		for (int i = 0; i < MAX_WRAPPERS &&
				(entry = hashmap__find(&wrapped, (uintptr_t)edge->callee, 0));
		     i++)
			edge->callee = ((struct call_edge *)entry->ptr)->callee;
	}
	vec__for_each(&graph->edges, edge)
		if (!is_go_wrapper(graph, edge->caller.decl))
			graph->edges.v[kept++] = *edge;
	graph->edges.nr = kept;
	hashmap__exit(&wrapped);
}

void call_graph__exit(struct call_graph *graph)
{
	vec__exit(&graph->edges);
	vec__exit(&graph->costs);
	vec__exit(&graph->frames);
	hashmap__exit(&graph->paths);
}
