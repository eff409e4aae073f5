// SPDX-License-Identifier: GPL-2.0
/* Places counts by Clang's pseudo probes, which number a function's blocks and calls. */
#include "util/convert/annotate/aliases.h"
#include "util/convert/annotate/tail-merge.h"
#include "util/symbol/names.h"
#include "util/symbol/probes.h"

struct probe_placer {
	struct placer *job;
	struct pseudo_probes probes;
	struct profile_func **nodes; /* by scope; NULL until needed */
	bool *taken; /* by root scope: whether that function goes into the profile */
};

static struct profile_func *scope_node(struct probe_placer *placer, u32 index)
{
	const struct probe_scope *scope = &placer->probes.scopes.v[index];
	const struct probe_function *function = &placer->probes.functions.v[scope->function];
	struct profile_func **node = &placer->nodes[index];
	struct profile *profile = placer->job->profile;
	const struct profile_name *name;

	if (*node)
		return *node;
	name = profile__name(profile, function->name, NULL);
	/* Clang cannot find a copy whose call lost its probe: let it count for the function. */
	if (scope->parent == PROBE_NO_PARENT || !scope->call)
		*node = profile__func(profile, name);
	else
		*node = profile__inlined(profile, scope_node(placer, scope->parent),
					 (struct profile_loc){ scope->call, 0 }, name);
	(*node)->checksum = function->checksum;
	return *node;
}

/* Sampled addresses seldom fall on a probe, so it gets the largest count up to the next probe. */
static u64 probe_count(const struct probe_placer *placer, const struct pseudo_probe *probe)
{
	const struct pseudo_probes *probes = &placer->probes;
	const struct counts *counts = placer->job->counts;
	const struct span *span;
	u64 end, most = 0;
	size_t next;

	if (counts->kind != COUNTS_SAMPLED)
		return counts__at(counts, probe->address);
	next = vec__count_below(&probes->list, address, probe->address + 1);
	end = next < probes->list.nr ? probes->list.v[next].address : probe->address + 1;
	span = counts__span_from(counts, probe->address);
	for (; span < counts->spans.v + counts->spans.nr && span->start < end; span++)
		most = span->count > most ? span->count : most;
	return most;
}

static void place_targets(struct placer *job, const struct pseudo_probe *probe,
			  struct profile_line *line)
{
	for (size_t i = vec__count_below(&job->calls, from, probe->address);
	     i < job->calls.nr && job->calls.v[i].from == probe->address; i++) {
		struct callees callees;

		callees__find(&callees, job, &job->calls.v[i], NULL);
		callees__add(&callees, job, line, job->calls.v[i].count);
	}
}

/* The compiler copies a probe with the code around it, so the copies add up. */
static void place_probe(struct probe_placer *placer, const struct pseudo_probe *probe)
{
	struct profile_func *node = scope_node(placer, probe->scope);
	struct profile_line *line =
		profile__line(placer->job->profile, node,
			      (struct profile_loc){ probe->id, probe->discriminator });
	u64 count = probe_count(placer, probe);

	line->count = count__add(line->count, count);
	if (probe->id == ENTRY_PROBE && !node->caller)
		node->head = count__add(node->head, count);
	if (probe->call)
		place_targets(placer->job, probe, line);
}

/* A block's calls have the ids that follow its own, so a gap there is a call that was merged. */
static void place_predecessor(struct probe_placer *placer, const struct predecessor *pred,
			      const struct callees *callees)
{
	const struct pseudo_probe *before = vec__last_upto(&placer->probes.list, address,
							   pred->end - !pred->jumps);
	struct profile_func *node = before ? placer->nodes[before->scope] : NULL;
	struct profile *profile = placer->job->profile;
	struct profile_line *line;
	struct profile_loc loc;

	if (!node)
		return;
	loc = (struct profile_loc){ before->id + 1, before->discriminator };
	line = profile__find_line(profile, node, loc);
	if (line && !line->targets.nr)
		return;
	line = profile__line(profile, node, loc);
	line->count = count__add(line->count, pred->count);
	callees__add(callees, placer->job, line, pred->count);
}

static bool has_call_probe(const struct pseudo_probes *probes, u64 address)
{
	for (size_t i = vec__count_below(&probes->list, address, address);
	     i < probes->list.nr && probes->list.v[i].address == address; i++)
		if (probes->list.v[i].call)
			return true;
	return false;
}

static void place_merged_call(struct probe_placer *placer, const struct branch *call)
{
	const struct pseudo_probes *probes = &placer->probes;
	const struct pseudo_probe *last = vec__last_upto(&probes->list, address, call->from);
	const struct elf_symbol *caller = binary__symbol_at(placer->job->binary, call->from);
	struct predecessors preds = {};
	struct callees callees;

	if (!caller || !last || last->address < caller->address ||
	    has_call_probe(probes, call->from))
		return;
	callees__find(&callees, placer->job, call, NULL);
	/* The call that resumes a coroutine never had a probe, so it has no place. */
	if (!callees.nr || name__is_coroutine_part(callees.names[0]->text))
		return;
	predecessors__find(&preds, placer->job, call);
	vec__for_each(&preds, pred)
		place_predecessor(placer, pred, &callees);
	vec__exit(&preds);
}

static void choose_functions(struct probe_placer *placer)
{
	const struct pseudo_probes *probes = &placer->probes;
	struct placer *job = placer->job;
	const struct elf_symbol *symbol;

	vec__for_each(&probes->list, probe) {
		u32 root = probes->scopes.v[probe->scope].root;
		const char *name = probes->functions.v[probes->scopes.v[root].function].name;

		if (!placer->taken[root])
			placer->taken[root] = job->wanted ? !!strtab__find(job->wanted, name) :
							    !!probe_count(placer, probe);
	}
	vec__for_each(&job->counts->spans, span) {
		size_t first;

		symbol = binary__symbol_at(job->binary, span->start);
		if (!symbol)
			continue;
		first = vec__count_below(&probes->list, address, symbol->address);
		if (first < probes->list.nr &&
		    probes->list.v[first].address < symbol->address + symbol->size)
			job->stats.placed =
				count__add(job->stats.placed,
					   count__mul(span->count, span->end - span->start));
	}
}

static void place_probes(struct probe_placer *placer)
{
	const struct pseudo_probes *probes = &placer->probes;

	placer->nodes = xcalloc(probes->scopes.nr + 1, sizeof(struct profile_func *));
	placer->taken = xcalloc(probes->scopes.nr + 1, sizeof(*placer->taken));
	choose_functions(placer);
	vec__for_each(&probes->list, probe) {
		if (placer->taken[probes->scopes.v[probe->scope].root])
			place_probe(placer, probe);
	}
	if (!producer__release(&placer->job->target->build)->numbers_calls_by_block)
		return;
	vec__for_each(&placer->job->calls, branch)
		place_merged_call(placer, branch);
}

/* The linker drops the probes of a function that it folds, but not its description. */
static void undo_folding(struct probe_placer *placer)
{
	struct hashmap checksums = {};

	vec__for_each(&placer->probes.functions, function) {
		const struct profile_name *name = profile__name(placer->job->profile,
								function->name, NULL);

		hashmap__get(&checksums, (uintptr_t)name->text, 0)->val = function->checksum;
	}
	aliases__undo_folding(placer->job, &checksums);
	hashmap__exit(&checksums);
}

int placer__by_probe(struct placer *job)
{
	struct probe_placer placer = { .job = job };
	int ret = pseudo_probes__read(&placer.probes, job->binary, job->err);

	if (!ret)
		place_probes(&placer);
	if (!ret && job->corrections.undoes_folding)
		undo_folding(&placer);
	job->profile->probes = true;
	profile__sum_totals(job->profile);
	free(placer.nodes);
	free(placer.taken);
	pseudo_probes__exit(&placer.probes);
	return ret;
}
