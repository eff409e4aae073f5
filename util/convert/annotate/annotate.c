// SPDX-License-Identifier: GPL-2.0
#include "util/profile/merge.h"
#include "util/convert/annotate/aliases.h"
#include "util/symbol/debuginfo.h"
#include "util/symbol/names.h"
#include "util/toolchain/gcc-reader.h"

const struct profile_name *placer__symbol_name(struct placer *placer,
					       const struct elf_symbol *symbol)
{
	char *text = xstrndup(symbol->name, name__source_length(symbol->name));
	const struct profile_name *name = profile__name(placer->profile, text, NULL);

	free(text);
	return name;
}

static struct profile_func *find_root(const struct profile *profile,
				      const struct profile_name *name)
{
	return name ? profile__find_func(profile, NULL, (struct profile_loc){}, name) : NULL;
}

bool placer__has_run(const struct placer *placer, const struct elf_symbol *symbol)
{
	const struct counts *counts = placer->counts;
	const struct span *span = counts__span_from(counts, symbol->address);

	return span < counts->spans.v + counts->spans.nr &&
	       span->start < symbol->address + symbol->size;
}

static void add_call(struct placer *placer, struct branch call)
{
	if (placer->corrections.undoes_hardening)
		call.to = aliases__entry(placer->binary, call.to);
	vec__push(&placer->calls, call);
}

static void list_calls(struct placer *placer)
{
	const struct branches *retpolines = &placer->counts->retpolines;

	vec__for_each(&placer->counts->branches, branch) {
		size_t first = vec__count_below(retpolines, from, branch->from);
		size_t end = vec__count_below(retpolines, from, branch->from + 1);

		if (first >= end || !placer->corrections.undoes_hardening)
			add_call(placer, *branch);
	}
	vec__for_each(retpolines, call) {
		if (placer->corrections.undoes_hardening)
			add_call(placer, *call);
	}
	branches__sort(&placer->calls);
}

/* The weight of the code that could have had debug information. */
static u64 source_weight(const struct placer *placer)
{
	const struct elf_symbol *last = NULL;
	bool hardening = false;
	u64 weight = 0;

	vec__for_each(&placer->counts->spans, span) {
		const struct elf_symbol *symbol = binary__symbol_at(placer->binary, span->start);

		if (symbol != last)
			hardening = symbol && aliases__is_hardening(placer->binary, symbol);
		last = symbol;
		if (!hardening)
			weight = count__add(weight,
					    count__mul(span->count, span->end - span->start));
	}
	return weight;
}

/* A line ran at least as often as the calls that it made. */
static void raise_to_targets(struct profile *profile)
{
	profile__for_each_func(profile, func) {
		vec__for_each(&func->lines, line) {
			u64 calls = profile_line__calls(*line);

			if (calls > (*line)->count)
				(*line)->count = calls;
		}
	}
}

/* rustc leaves LLVM to cut a name at its first dot, and legacy names have ".." for "::". */
static bool is_unfindable(const struct placer *placer, const char *name)
{
	return placer->target->build.toolchain.compiler == COMPILER_RUSTC && strchr(name, '.');
}

/*
 * Tells Clang which functions without a profile are cold, rather than new. One that ran but got
 * no profile, for lack of debug information, must not be among them, nor one that it cannot find.
 */
static void list_symbols(struct placer *placer)
{
	struct profile *profile = placer->profile;

	vec__for_each(&placer->binary->symbols, symbol) {
		char *name = xstrndup(symbol->name, name__source_length(symbol->name));

		if (!placer__has_run(placer, symbol) ||
		    (find_root(profile, profile__find_name(profile, name, NULL)) &&
		     !is_unfindable(placer, name)))
			strtab__intern(&profile->symbols, name);
		free(name);
	}
}

static struct corrections choose_corrections(const struct annotate_target *target,
					     enum counts_kind kind)
{
	bool gcov = profile_format__is_gcov(target->format);

	if (target->raw)
		return (struct corrections){ .writes_zeros = kind != COUNTS_SAMPLED && !gcov };
	return (struct corrections){
		.writes_zeros = kind != COUNTS_SAMPLED,
		.adds_copies = true,
		.counts_entries = true,
		.undoes_gcc = target->build.toolchain.compiler == COMPILER_GCC,
		.undoes_tail_merging = kind == COUNTS_TRACED,
		.undoes_folding = true,
		.undoes_hardening = true,
		.for_gcc = gcov,
		.one_count_per_line = gcov && gcc_release(target->gcc)->one_count_per_line,
	};
}

static int place(struct placer *placer)
{
	const struct annotate_target *target = placer->target;
	bool gcov = profile_format__is_gcov(target->format);
	int ret;

	placer->corrections = choose_corrections(target, placer->counts->kind);
	placer->profile->flow_sensitive = producer__has(&target->build, TRAIT_FLOW_SENSITIVE) &&
					  !gcov;
	list_calls(placer);
	if (producer__has(&target->build, TRAIT_PROBES) && !gcov)
		ret = placer__by_probe(placer);
	else
		ret = placer__by_line(placer);
	vec__exit(&placer->calls);
	return ret;
}

static int finish(struct placer *placer)
{
	const struct annotate_target *target = placer->target;
	struct profile *profile = placer->profile;
	enum counts_kind kind = placer->counts->kind;

	if (placer->corrections.undoes_folding && !profile->probes)
		aliases__undo_folding(placer, NULL);
	if (placer->corrections.for_gcc)
		return profile__adapt_to_gcc(profile, target->gcc, placer->err);
	if (profile_format__is_gcov(target->format)) {
		profile__sum_totals(profile);
		return 0;
	}
	/* Samples of addresses alone count calls on another scale than lines. */
	if (kind != COUNTS_SAMPLED && !profile->probes)
		raise_to_targets(profile);
	if (kind == COUNTS_TRACED)
		list_symbols(placer);
	return 0;
}

/* Name the function with the most counts, so that the user knows which file lacked the flag. */
static int nothing_placed(const struct placer *placer)
{
	const struct span *hottest = placer->counts->spans.v;
	const struct elf_symbol *symbol;

	if (!placer->counts->spans.nr)
		return error__set(placer->err, -ENODATA,
				  "no samples fell in %s; record a longer run that uses it",
				  placer->binary->path);
	vec__for_each(&placer->counts->spans, span)
		hottest = span->count > hottest->count ? span : hottest;
	symbol = binary__symbol_at(placer->binary, hottest->start);
	return error__set(
		placer->err, -ENODATA,
		"%s has no %s for the code that was sampled%s%s; add %s to the build of all its files, and record again",
		placer->binary->path, placer->profile->probes ? "probes" : "debug information",
		symbol ? ", such as " : "", symbol ? symbol->name : "",
		placer->profile->probes ? FLAG_PROBES :
					  producer__debug_options(&placer->target->build));
}

int annotate__profile(struct profile *profile, struct binary *binary, const struct counts *counts,
		      const struct annotate_target *target, struct annotate_stats *stats,
		      struct error *err)
{
	struct placer placer = { profile, binary, counts, .target = target, .err = err };
	int ret = place(&placer);
	u64 weight = source_weight(&placer), sum = 0;

	vec__for_each(&profile->funcs, func) {
		sum |= profile_func__sum(*func);
		if ((*func)->head <= 1 && strcmp((*func)->name->text, "main"))
			placer.stats.uncalled = count__add(placer.stats.uncalled, (*func)->total);
		if (is_unfindable(&placer, (*func)->name->text))
			placer.stats.unfindable = count__add(placer.stats.unfindable,
							     (*func)->total);
	}
	if (!ret)
		ret = sum ? finish(&placer) : nothing_placed(&placer);
	placer.stats.no_debuginfo = weight > placer.stats.placed ? weight - placer.stats.placed : 0;
	if (stats)
		*stats = placer.stats;
	return ret;
}

int annotate__outline(struct profile *outline, struct binary *binary, const struct profile *like,
		      const struct annotate_target *target, struct error *err)
{
	static struct span end; /* C has no arithmetic on NULL, even for an empty array */
	static const struct counts none = { .spans.v = &end };
	struct strtab wanted = {};
	struct placer placer = { outline,	    binary,    &none, .target = target,
				 .wanted = &wanted, .err = err };
	int ret;

	vec__for_each(&like->funcs, func) {
		const char *name = (*func)->name->text;

		strtab__intern_len(&wanted, name, name__source_length(name));
	}
	ret = place(&placer);
	if (!ret && outline->probes && binary__has_debuginfo(binary, NULL)) {
		/* Probes have no source lines, so read the functions' DWARF for annotate__source(). */
		struct profile lines = {};

		placer.profile = &lines;
		ret = placer__by_line(&placer);
		profile__exit(&lines);
	}
	if (!ret && placer.corrections.for_gcc)
		ret = profile__adapt_to_gcc(outline, target->gcc, err);
	strtab__exit(&wanted);
	return ret;
}

bool annotate__source(const struct binary *binary, const struct profile_name *name,
		      const char **path, unsigned int *line)
{
	char *text = xstrndup(name->text, name__source_length(name->text));
	const struct source_decl *decl = NULL;

	if (binary->debuginfo)
		decl = debuginfo__find_decl(binary->debuginfo, text, name->file);
	free(text);
	if (!decl)
		return false;
	*path = decl->path;
	*line = decl->line;
	return true;
}
