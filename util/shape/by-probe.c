// SPDX-License-Identifier: GPL-2.0
#include "util/shape/placer.h"
#include "util/symbol/probes.h"
#include "util/symbol/search.h"

#define ENTRY_PROBE 1

struct probe_placer {
	struct placer *job;
	struct probes probes;
	struct profile_func **nodes; /* by scope; NULL until needed */
	bool *taken; /* by root scope */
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
	if (*node)
		(*node)->checksum = function->checksum;
	return *node;
}

/* Plain samples seldom fall on a probe: give it the most that any address up to the next got. */
static u64 probe_count(const struct probe_placer *placer, const struct probe *probe)
{
	const struct probes *probes = &placer->probes;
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

static int place_targets(struct probe_placer *placer, const struct probe *probe,
			 struct profile_line *line)
{
	struct placer *job = placer->job;
	const struct counts *counts = job->counts;

	for (size_t i = vec__count_below(&counts->branches, from, probe->address);
	     i < counts->branches.nr && counts->branches.v[i].from == probe->address; i++) {
		const struct branch *branch = &counts->branches.v[i];
		const struct elf_symbol *callee = binary__symbol_at(job->binary, branch->to);
		struct profile_target *target;

		if (!callee || callee->address != branch->to)
			continue;
		target = profile__target(job->profile, line, placer__symbol_name(job, callee));
		if (!target)
			return -ENOMEM;
		target->count = count__add(target->count, branch->count);
	}
	return 0;
}

/* The compiler copies a probe with the code around it, so the copies add up. */
static int place_probe(struct probe_placer *placer, const struct probe *probe)
{
	struct profile_func *node = scope_node(placer, probe->scope);
	struct profile_line *line =
		profile__line(placer->job->profile, node,
			      (struct profile_loc){ probe->id, probe->discriminator });
	u64 count = probe_count(placer, probe);

	if (!line)
		return -ENOMEM;
	line->count = count__add(line->count, count);
	if (probe->id == ENTRY_PROBE && !node->caller)
		node->head = count__add(node->head, count);
	return probe->call ? place_targets(placer, probe, line) : 0;
}

static void choose_functions(struct probe_placer *placer)
{
	const struct probes *probes = &placer->probes;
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

static int place_probes(struct probe_placer *placer)
{
	const struct probes *probes = &placer->probes;

	placer->nodes = calloc(probes->scopes.nr + 1, sizeof(struct profile_func *));
	placer->taken = calloc(probes->scopes.nr + 1, sizeof(*placer->taken));
	if (!placer->nodes || !placer->taken)
		return -ENOMEM;
	choose_functions(placer);
	vec__for_each(&probes->list, probe) {
		if (placer->taken[probes->scopes.v[probe->scope].root] &&
		    place_probe(placer, probe))
			return -ENOMEM;
	}
	return 0;
}

int placer__by_probe(struct placer *job)
{
	struct probe_placer placer = { .job = job };
	int ret = probes__read(&placer.probes, job->binary, job->err);

	if (!ret && place_probes(&placer))
		ret = error__nomem(job->err);
	job->profile->probes = true;
	profile__sum_totals(job->profile);
	free(placer.nodes);
	free(placer.taken);
	probes__exit(&placer.probes);
	return ret;
}
