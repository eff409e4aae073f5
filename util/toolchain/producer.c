// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/string.h>
#include "util/convert/count/counts.h"
#include "util/toolchain/producer.h"
#include "util/symbol/debuginfo.h"
#include "util/symbol/names.h"
#include "util/symbol/probes.h"

/* Without counts, this many functions spread over the binary stand for all of it. */
#define NR_SPREAD_FUNCTIONS 64
/* This many of the hottest functions show whether the build has discriminators. */
#define NR_DISCRIMINATOR_FUNCTIONS 16

static const char *after(const char *text, const char *part)
{
	const char *found = strstr(text, part);

	return found ? found + strlen(part) : NULL;
}

/* GCC lists its options, unless told not to: "GNU C17 12.2.0 -mtune=generic -g -O2". */
static void parse_gcc_options(struct producer *build, const char *producer)
{
	const char *level = NULL;

	for (const char *next = producer; (next = after(next, " -O"));)
		level = next;
	build->optimized = level ? *level != '0' : !strstr(producer, " -g");
	build->lto = strstarts(producer, "GNU GIMPLE ");
	build->inlines_cxx_late = strstarts(producer, "GNU C++") &&
				  !strstr(producer, NO_LATE_INLINING_FLAG);
	build->other_level = !level || *level != '2';
	build->loop_flags = !level || *level == '3' || *level == 'f' ||
			    strstr(producer, " -funroll") || strstr(producer, "vectorize");
}

static struct producer parse_producer(const char *producer)
{
	struct producer build = { .optimized = true };
	const char *version;

	if ((version = after(producer, "rustc version "))) {
		build.compiler = COMPILER_RUSTC;
		build.release = strtoul(after(version, ".") ?: "", NULL, 10);
	} else if ((version = after(producer, "clang version ") ?:
				      after(producer, "flang version "))) {
		build.compiler = COMPILER_CLANG;
		build.release = strtoul(version, NULL, 10);
	} else if (strstarts(producer, "Go cmd/compile")) {
		build.compiler = COMPILER_GO;
	} else if (strstarts(producer, "GNU ") && !strstarts(producer, "GNU AS ")) {
		version = strchr(producer + 4, ' ');
		while (version && !isdigit(version[1]))
			version = strchr(version + 1, ' ');
		build.compiler = COMPILER_GCC;
		build.release = version ? strtoul(version, NULL, 10) : 0;
		parse_gcc_options(&build, producer);
	}
	return build;
}

/* The functions that have counts, hottest first. */
struct ranking {
	struct debuginfo *info;
	struct hashmap weights; /* of functions */
	VEC(struct hashmap_entry) functions;
	/*
	 * With line tables only, LLVM omits each function's first line, and often the function too.
	 * These are the weight of such code, what built it, and the weight of all other functions.
	 */
	u64 bare, whole;
	struct producer bare_build;
};

static int ranking__add(struct ranking *ranking, u64 address, u64 weight, struct error *err)
{
	struct source_function *function;
	struct producer build = {};
	u64 end;
	int ret = debuginfo__function_at(ranking->info, address, &function, &end, err);

	if (ret)
		return ret;
	if (!function || (!function->decl->line && !function->decl->generated))
		build = parse_producer(debuginfo__producer_at(ranking->info, address));
	if (producer__is_llvm(&build)) {
		ranking->bare = count__add(ranking->bare, weight);
		ranking->bare_build = build;
	} else if (function) {
		ranking->whole = count__add(ranking->whole, weight);
	}
	if (function && hashmap__add(&ranking->weights, (uintptr_t)function, 0, weight))
		return error__nomem(err);
	return 0;
}

static struct source_function *entry_function(const struct hashmap_entry *entry)
{
	return (struct source_function *)(uintptr_t)entry->a;
}

static int compare_weights(const void *a, const void *b)
{
	const struct hashmap_entry *x = a, *y = b;

	return compare(y->val, x->val) ?:
					 compare(entry_function(x)->entry, entry_function(y)->entry);
}

static int ranking__init(struct ranking *ranking, const struct binary *binary,
			 const struct counts *counts, struct error *err)
{
	int ret = 0;

	for (size_t i = 0; counts && !ret && i < counts->spans.nr; i++)
		ret = ranking__add(ranking, counts->spans.v[i].start, counts->spans.v[i].count,
				   err);
	if (!ranking->weights.nr) {
		for (size_t i = 0; !ret && i < binary->symbols.nr;
		     i += ranking->weights.nr ? binary->symbols.nr / NR_SPREAD_FUNCTIONS + 1 : 1)
			ret = ranking__add(ranking, binary->symbols.v[i].address, 1, err);
	}
	hashmap__for_each(&ranking->weights, entry) {
		if (!ret && vec__push(&ranking->functions, *entry))
			ret = error__nomem(err);
	}
	vec__sort(&ranking->functions, compare_weights);
	return ret;
}

/* Find the compiler and release with the most weight. The options are its hottest function's. */
static int ranking__main_producer(const struct ranking *ranking, struct producer *out,
				  struct error *err)
{
	struct hashmap totals = {};
	u64 most = 0;
	int ret = 0;

	for (int pass = 0; pass < 2; pass++) {
		vec__for_each(&ranking->functions, entry) {
			struct producer build = parse_producer(entry_function(entry)->producer);
			struct hashmap_entry *total = hashmap__get(&totals, build.compiler,
								   build.release);

			if (!total) {
				ret = error__nomem(err);
			} else if (!pass) {
				total->val = count__add(total->val, entry->val);
			} else if (build.compiler != COMPILER_UNKNOWN && total->val > most) {
				most = total->val;
				*out = build;
			}
		}
	}
	hashmap__exit(&totals);
	return ret;
}

static int ranking__find_discriminators(const struct ranking *ranking, struct producer *build,
					struct error *err)
{
	for (size_t i = 0;
	     i < ranking->functions.nr && i < NR_DISCRIMINATOR_FUNCTIONS && !build->discriminators;
	     i++) {
		struct source_function *function = entry_function(&ranking->functions.v[i]);
		int ret = debuginfo__read(ranking->info, function, err);

		if (ret)
			return ret;
		vec__for_each(&function->rows, row)
			build->discriminators |= row->discriminator != 0;
	}
	return 0;
}

/* The standard library may be mangled otherwise, so one function is enough. */
static bool ranking__has_legacy_names(const struct ranking *ranking)
{
	vec__for_each(&ranking->functions, entry) {
		if (name__is_legacy_rust(entry_function(entry)->decl->name))
			return true;
	}
	return false;
}

/* Clang mangles C's static functions too when it makes their names unique, so those do not count. */
static bool ranking__is_mostly_cxx(const struct ranking *ranking)
{
	u64 weights[2] = {};

	vec__for_each(&ranking->functions, entry) {
		const char *name = entry_function(entry)->decl->name;
		bool mangled = strstarts(name, "_Z");

		if (!strstr(name, ".__uniq."))
			weights[mangled] = count__add(weights[mangled], entry->val);
	}
	return weights[true] > weights[false];
}

const char *producer__debug_options(const struct producer *build)
{
	if (build->compiler == COMPILER_RUSTC)
		return "-Cdebuginfo=1 (in Cargo.toml, debug = 1)";
	return build->compiler == COMPILER_CLANG ? "-g -fdebug-info-for-profiling" : "-g";
}

static int check_first_lines(const struct ranking *ranking, const struct binary *binary,
			     struct error *err)
{
	if (ranking->functions.nr && ranking->bare <= ranking->whole)
		return 0;
	return error__set(
		err, -ENODATA,
		"the debug information of %s does not say where its functions start; build with %s, and record again",
		binary->path, producer__debug_options(&ranking->bare_build));
}

int producer__read(struct producer *build, struct binary *binary, const struct counts *counts,
		   struct error *err)
{
	struct ranking ranking = {};
	u64 address;
	int ret = binary__load(binary, err);
	bool probes = !ret && binary__has_probes(binary);

	*build = (struct producer){ .compiler = probes ? COMPILER_CLANG : COMPILER_UNKNOWN,
				    .optimized = true };
	if (!ret && (!probes || binary__has_debuginfo(binary, NULL))) {
		ret = binary__debuginfo(binary, &ranking.info, err);
		ret = ret ?: ranking__init(&ranking, binary, counts, err);
		ret = ret ?: ranking__main_producer(&ranking, build, err);
		ret = ret ?: ranking__find_discriminators(&ranking, build, err);
	}
	if (!ret && !probes && build->compiler != COMPILER_GCC)
		ret = check_first_lines(&ranking, binary, err);
	build->legacy_mangling = ranking__has_legacy_names(&ranking);
	build->cxx = ranking__is_mostly_cxx(&ranking);
	hashmap__exit(&ranking.weights);
	vec__exit(&ranking.functions);
	if (ret || build->compiler == COMPILER_GCC)
		return ret;
	build->probes = probes;
	build->flow_sensitive = binary__lookup(binary, "__llvm_fs_discriminator__", &address);
	vec__for_each(&binary->symbols, symbol) {
		build->unique_names |= symbol->local && strstr(symbol->name, ".__uniq.");
		build->coroutines |= name__is_coroutine_part(symbol->name);
		/* ThinLTO renames the statics that it shares; full LTO makes one file of all. */
		build->lto |= name__has_suffix(symbol->name, "llvm") ||
			      (symbol->file && !strcmp(symbol->file, "ld-temp.o"));
	}
	return 0;
}
