// SPDX-License-Identifier: GPL-2.0
/* Places counts by line and discriminator, one compiled function at a time. */
#include "util/convert/count/code.h"
#include "util/convert/annotate/aliases.h"
#include "util/convert/annotate/discriminator.h"
#include "util/convert/annotate/row-counts.h"
#include "util/convert/annotate/statements.h"
#include "util/convert/annotate/tail-merge.h"
#include "util/symbol/names.h"

/* How many rows back to look for the statement that came before. */
#define MAX_ROWS_BACK 40

struct line_placer {
	struct placer *job;
	struct debuginfo *info;
	struct hashmap done; /* the functions that have been placed */
	struct strtab split; /* see list_split_functions() */
	struct source_function *function;
	VEC(struct profile_func *) nodes; /* by scope; NULL until needed */
	struct row_counts rows;
	u64 loops_to_entry; /* branches to the function's first instruction that are not calls */
};

static const struct profile_name *decl_name(struct line_placer *placer,
					    const struct source_decl *decl)
{
	bool with_file = placer->job->target->format == PROFILE_GCOV3 && !decl->external;

	return profile__name(placer->job->profile, decl->name,
			     with_file && decl->path ? basename(decl->path) : NULL);
}

/* Clang looks up code that has no line at line 0, which wraps to an offset near 65535. */
static struct profile_loc locate(const struct source_decl *decl, u32 line, u32 discriminator)
{
	return (struct profile_loc){ (line - decl->line) & 0xffff, discriminator };
}

/* GCC can split a function's body off as a ".part", and inline that back at its first line. */
static bool is_rejoined_part(const struct line_placer *placer, const struct source_scope *scope)
{
	const struct source_decl *caller = placer->function->scopes.v[scope->parent].decl;

	return placer->job->corrections.undoes_gcc && caller->name == scope->decl->name &&
	       (scope->call_line == caller->line || !scope->call_line);
}

/* The scope that @index is a rejoined part of, or else @index. */
static u32 whole_scope(const struct line_placer *placer, u32 index)
{
	const struct source_scope *scopes = placer->function->scopes.v;

	while (index && is_rejoined_part(placer, &scopes[index]))
		index = scopes[index].parent;
	return index;
}

static struct discriminator decode(const struct line_placer *placer, u32 discriminator)
{
	struct discriminator parts = discriminator__decode(discriminator, placer->job->target);

	if (placer->job->corrections.one_count_per_line)
		parts.base = 0;
	return parts;
}

static struct profile_func *scope_node(struct line_placer *placer, u32 index)
{
	const struct source_scope *scopes = placer->function->scopes.v, *scope = &scopes[index];
	struct profile_func **node = &placer->nodes.v[index], *caller;
	struct profile *profile = placer->job->profile;
	struct discriminator parts;

	if (*node)
		return *node;
	if (!index)
		return *node = profile__func(profile, decl_name(placer, scope->decl));
	caller = scope_node(placer, scope->parent);
	if (is_rejoined_part(placer, scope))
		return *node = caller;
	if (strtab__find(&placer->split, scope->decl->name)) {
		*node = profile__func(profile, decl_name(placer, scope->decl));
		(*node)->head = count__add((*node)->head,
					   counts__at(placer->job->counts, scope->entry));
		return *node;
	}
	parts = decode(placer, scope->call_discriminator);
	return *node = profile__inlined(profile, caller,
					locate(scopes[scope->parent].decl, scope->call_line,
					       parts.base),
					decl_name(placer, scope->decl));
}

static struct profile_line *row_line(struct line_placer *placer, const struct source_row *row)
{
	struct discriminator parts = decode(placer, row->discriminator);

	return profile__line(placer->job->profile, scope_node(placer, row->scope),
			     locate(placer->function->scopes.v[row->scope].decl, row->line,
				    parts.base));
}

/* The largest count within @row; *@weight gets the sum over its bytes. */
static u64 largest_count(const struct counts *counts, const struct source_row *row, u64 *weight)
{
	const struct span *span = counts__span_from(counts, row->address);
	u64 end = row->address + row->size, most = 0;

	*weight = 0;
	for (; span < counts->spans.v + counts->spans.nr && span->start < end; span++) {
		u64 from = span->start > row->address ? span->start : row->address;
		u64 to = span->end < end ? span->end : end;

		*weight = count__add(*weight, count__mul(span->count, to - from));
		if (span->count > most)
			most = span->count;
	}
	return most;
}

static bool uses_markers(const struct line_placer *placer)
{
	return placer->job->corrections.undoes_gcc && placer->job->counts->kind != COUNTS_SAMPLED;
}

/* Whether another statement of its scope precedes @marker in the same straight run of code. */
static bool is_first_marker(const struct line_placer *placer, const struct source_row *marker,
			    u64 count)
{
	const struct source_row *row = marker;
	u32 scope = whole_scope(placer, marker->scope);
	bool found = false;

	while (row > placer->function->rows.v && marker - --row < MAX_ROWS_BACK &&
	       counts__at(placer->job->counts, row->address) == count) {
		if (!row->statement || row->scope == SOURCE_NO_SCOPE ||
		    whole_scope(placer, row->scope) != scope)
			continue;
		/* A split function marks the first statement of its part both outside and inside. */
		if (found && row->address != marker->address)
			break;
		if (row->line == marker->line && row->column == marker->column)
			return false;
		found = true;
	}
	return found;
}

/* A call returns only once, so the copies of a return that ran @count times are separate. */
static bool is_return(const struct line_placer *placer, const struct source_row *row, u64 count)
{
	const struct placer *job = placer->job;
	struct code_insn insn;

	if (!count || row->scope || job->counts->kind == COUNTS_SAMPLED)
		return false;
	for (u64 at = row->address;
	     at - row->address < row->size && code__decode(job->binary, at, &insn); at += insn.size)
		if (insn.flow == INSN_RETURN)
			return counts__at(job->counts, at) == count;
	return false;
}

static void place_row(struct line_placer *placer, const struct source_row *row)
{
	struct placer *job = placer->job;
	struct discriminator parts = decode(placer, row->discriminator);
	struct row_count counted = { .size = row->size,
				     .marker = row->statement && uses_markers(placer) };
	u64 weight, count = largest_count(job->counts, row, &weight);

	job->stats.placed = count__add(job->stats.placed, weight);
	if ((!row->size && !counted.marker) || row->scope == SOURCE_NO_SCOPE ||
	    (!row->line && profile_format__is_gcov(job->target->format)) ||
	    (!count && !job->wanted && !job->corrections.writes_zeros))
		return;
	counted.line = row_line(placer, row);
	for (struct profile_func *node = placer->nodes.v[row->scope]; weight && node;
	     node = node->caller)
		node->total = count__add(node->total, weight);
	if (count)
		profile_func__seen_at(placer->nodes.v[0],
				      counts__span_from(job->counts, row->address)->first_time);
	if (counted.marker) {
		count = counts__at(job->counts, row->address);
		counted.column = row->column;
		counted.separate = count && is_first_marker(placer, row, count);
	} else if (job->corrections.adds_copies && !job->corrections.undoes_gcc) {
		counted.separate = is_return(placer, row, count);
	}
	counted.count = count__mul(count, parts.factor);
	if (job->corrections.adds_copies)
		counted.copy = (u64)whole_scope(placer, row->scope) << 32 | parts.copy;
	vec__push(&placer->rows, counted);
}

/* Set *@out to the function that starts at @address, if that is where calls enter it. */
static int callee_at(struct line_placer *placer, u64 address, const struct profile_name **out)
{
	const struct elf_symbol *symbol = binary__symbol_at(placer->job->binary, address);
	struct source_function *callee;
	u64 end;
	int ret;

	*out = NULL;
	if (address == COUNTS_FOREIGN)
		return 0;
	if (symbol && (symbol->address != address || name__has_suffix(symbol->name, "cold")))
		return 0;
	ret = debuginfo__function_at(placer->info, address, &callee, &end, placer->job->err);
	if (ret || !callee || !*callee->decl->name || callee->entry != address)
		return ret;
	*out = decl_name(placer, callee->decl);
	return 0;
}

/* A small function may start with the head of its loop. */
static bool loops_to_entry(const struct line_placer *placer, const struct branch *branch)
{
	struct code_insn insn;

	return branch->to == placer->function->entry && placer->job->corrections.counts_entries &&
	       code__decode(placer->job->binary, branch->from, &insn) && insn.flow != INSN_CALL;
}

/* The last row up to @row that has a line, or else the function's first row. */
static const struct source_row *row_with_line(const struct source_function *function,
					      const struct source_row *row)
{
	while (row > function->rows.v && !row->line)
		row--;
	return row;
}

static void place_merged_call(struct line_placer *placer, const struct branch *call,
			      const struct source_row *merged, const struct callees *callees)
{
	struct predecessors preds = {};
	bool placed = false;

	predecessors__find(&preds, placer->job, call);
	vec__for_each(&preds, pred) {
		/* A jump has the line of a closing brace; what precedes it sets up the call. */
		const struct source_row *row = source_function__row_at(placer->function,
								       pred->end - 1);

		row = row ? row_with_line(placer->function, row) : NULL;
		if (!row || row->scope != merged->scope)
			continue;
		callees__add(callees, placer->job, row_line(placer, row), pred->count);
		placed = true;
	}
	vec__exit(&preds);
	if (!placed)
		callees__add(callees, placer->job, row_line(placer, merged), call->count);
}

static int place_call(struct line_placer *placer, const struct branch *branch,
		      const struct source_row *row)
{
	const struct profile_name *callee;
	struct callees callees;
	int ret;

	if (loops_to_entry(placer, branch)) {
		placer->loops_to_entry = count__add(placer->loops_to_entry, branch->count);
		return 0;
	}
	ret = callee_at(placer, branch->to, &callee);
	if (ret || (!callee && placer->job->target->raw) || row->scope == SOURCE_NO_SCOPE)
		return ret;
	callees__find(&callees, placer->job, branch, callee);
	if (callees.nr && row->line)
		callees__add(&callees, placer->job, row_line(placer, row), branch->count);
	else if (callees.nr)
		place_merged_call(placer, branch, row, &callees);
	return 0;
}

static int place_calls(struct line_placer *placer)
{
	const struct branches *calls = &placer->job->calls;
	const struct source_function *function = placer->function;
	size_t next = 0;
	u64 end = 0;
	int ret = 0;

	vec__for_each(&function->rows, row) {
		if (row->address != end)
			next = vec__count_below(calls, from, row->address);
		end = row->address + row->size;
		for (; !ret && next < calls->nr && calls->v[next].from < end; next++)
			ret = place_call(placer, &calls->v[next], row);
	}
	return ret;
}

/* Sampled addresses rarely fall on the first instruction, so take the first code that has any. */
static u64 estimate_head(const struct line_placer *placer)
{
	const struct source_function *function = placer->function;
	const struct counts *counts = placer->job->counts;
	u64 weight, count = 0;

	for (size_t i = vec__count_below(&function->rows, address, function->entry);
	     !count && i < function->rows.nr; i++)
		count = largest_count(counts, &function->rows.v[i], &weight);
	return count ?: 1;
}

static void place_entry(struct line_placer *placer, struct profile_func *root)
{
	const struct placer *job = placer->job;
	const struct elf_symbol *symbol = binary__symbol_at(job->binary, placer->function->entry);
	u64 head = counts__at(job->counts, placer->function->entry);

	/* Entering the part that GCC split off is not another call of the function. */
	if (job->wanted || !job->corrections.counts_entries ||
	    (symbol && name__has_suffix(symbol->name, "part")))
		return;
	if (job->counts->kind == COUNTS_SAMPLED)
		head = estimate_head(placer);
	else if (head > placer->loops_to_entry)
		head -= placer->loops_to_entry;
	else
		head = !!head;
	root->head = count__add(root->head, head);
}

static int place_function(struct line_placer *placer, struct source_function *function)
{
	struct placer *job = placer->job;
	int ret = debuginfo__read(placer->info, function, job->err);

	if (ret)
		return ret;
	placer->function = function;
	placer->nodes.nr = 0;
	for (size_t i = 0; i < function->scopes.nr; i++)
		vec__push(&placer->nodes, NULL);
	if (uses_markers(placer))
		statements__find_scopes(function);
	vec__for_each(&function->rows, row)
		place_row(placer, row);
	row_counts__add_to_lines(&placer->rows);
	placer->loops_to_entry = 0;
	ret = place_calls(placer);
	if (placer->nodes.v[0])
		place_entry(placer, placer->nodes.v[0]);
	source_function__forget(function);
	return ret;
}

/* LLVM takes no profile for a function whose first line it does not know. */
static bool can_be_placed(const struct line_placer *placer, const struct source_function *function)
{
	const struct annotate_target *target = placer->job->target;

	return function && *function->decl->name &&
	       (function->decl->line || target->raw || !producer__is_llvm(&target->build));
}

/* A profile for GCC 15 or older has only the part of a name before its first dot. */
static bool is_wanted(const struct line_placer *placer, const char *name)
{
	const struct placer *job = placer->job;
	char *start;
	bool found;

	if (!job->wanted || strtab__find(job->wanted, name))
		return true;
	if (!job->corrections.for_gcc || !strchr(name, '.'))
		return false;
	start = xstrndup(name, strcspn(name, "."));
	found = strtab__find(job->wanted, start);
	free(start);
	return found;
}

/* Place each function with code in [@address, @end) that has not been placed yet. */
static int place_range(struct line_placer *placer, u64 address, u64 end)
{
	while (address < end) {
		struct source_function *function;
		int ret = debuginfo__function_at(placer->info, address, &function, &address,
						 placer->job->err);

		if (ret)
			return ret;
		if (!can_be_placed(placer, function) || !is_wanted(placer, function->decl->name) ||
		    hashmap__find(&placer->done, (uintptr_t)function, 0))
			continue;
		hashmap__get(&placer->done, (uintptr_t)function, 0);
		ret = place_function(placer, function);
		if (ret)
			return ret;
	}
	return 0;
}

/* As llvm-profgen and create_gcov have it, a head is the sum of the branches to the entry. */
static int count_branches_to_entries(struct line_placer *placer)
{
	vec__for_each(&placer->job->counts->branches, branch) {
		const struct profile_name *callee;
		struct profile_func *func;
		int ret = callee_at(placer, branch->to, &callee);

		if (ret)
			return ret;
		func = callee ? profile__find_func(placer->job->profile, NULL,
						   (struct profile_loc){}, callee) :
				NULL;
		if (func)
			func->head = count__add(func->head, branch->count);
	}
	return 0;
}

/*
 * Where GCC has split a function, callers inline the first test and call the rest. The rebuild
 * reads the profile before it splits anything, so such a function is kept whole, not inlined.
 */
static void list_split_functions(struct line_placer *placer)
{
	vec__for_each(&placer->job->binary->symbols, symbol) {
		if (symbol->local && name__has_suffix(symbol->name, "part"))
			strtab__intern_len(&placer->split, symbol->name,
					   name__source_length(symbol->name));
	}
}

int placer__by_line(struct placer *job)
{
	struct line_placer placer = { .job = job };
	int ret = binary__debuginfo(job->binary, &placer.info, job->err);

	if (job->corrections.undoes_gcc)
		list_split_functions(&placer);
	vec__for_each(&job->binary->sections, section)
		if (!ret && job->wanted)
			ret = place_range(&placer, section->address,
					  section->address + section->size);
	vec__for_each(&job->counts->spans, span)
		if (!ret)
			ret = place_range(&placer, span->start, span->end);
	if (!ret && !job->corrections.counts_entries)
		ret = count_branches_to_entries(&placer);
	hashmap__exit(&placer.done);
	strtab__exit(&placer.split);
	vec__exit(&placer.nodes);
	vec__exit(&placer.rows);
	return ret;
}
