// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include "util/convert/count/counts.h"
#include "util/convert/annotate/main-producer.h"
#include "util/symbol/debuginfo.h"
#include "util/symbol/names.h"
#include "util/symbol/probes.h"

/* Without counts, this many functions spread over the binary stand for all of it. */
#define NR_SPREAD_FUNCTIONS 64
/* This many of the hottest functions show whether the build has discriminators. */
#define NR_DISCRIMINATOR_FUNCTIONS 16

/* The functions that have counts, hottest first. */
struct ranking {
	struct debuginfo *info;
	enum compiler only; /* Unless 0, the functions of other compilers are left out. */
	struct hashmap weights; /* maps a struct source_function to its weight */
	VEC(struct hashmap_entry) functions;
	/* With line tables only, LLVM omits each function's first line, and often the function too. */
	u64 lines_only_weight, other_weight;
	struct producer lines_only_build;
};

static int ranking__add(struct ranking *ranking, u64 address, u64 weight, struct error *err)
{
	struct source_function *function;
	struct producer build = {};
	u64 end;
	int ret = debuginfo__function_at(ranking->info, address, &function, &end, err);

	if (ret)
		return ret;
	if (ranking->only &&
	    (!function || producer__parse(function->producer).toolchain.compiler != ranking->only))
		return 0;
	if (!function || (!function->decl->line && !function->decl->generated))
		build = producer__parse(debuginfo__producer_at(ranking->info, address));
	if (producer__is_llvm(&build)) {
		ranking->lines_only_weight = count__add(ranking->lines_only_weight, weight);
		ranking->lines_only_build = build;
	} else if (function) {
		ranking->other_weight = count__add(ranking->other_weight, weight);
	}
	if (function)
		hashmap__add(&ranking->weights, (uintptr_t)function, 0, weight);
	return 0;
}

static struct source_function *entry_function(const struct hashmap_entry *entry)
{
	return (struct source_function *)(uintptr_t)entry->a;
}

static int compare_weights(const void *a, const void *b)
{
	const struct hashmap_entry *x = a, *y = b;

	if (x->val != y->val)
		return compare(y->val, x->val);
	return compare(entry_function(x)->entry, entry_function(y)->entry);
}

static int ranking__init(struct ranking *ranking, struct binary *binary,
			 const struct counts *counts, struct error *err)
{
	int ret = binary__debuginfo(binary, &ranking->info, err);

	for (size_t i = 0; counts && !ret && i < counts->spans.nr; i++)
		ret = ranking__add(ranking, counts->spans.v[i].start, counts->spans.v[i].count,
				   err);
	if (!ranking->weights.nr && !ranking->only) {
		for (size_t i = 0; !ret && i < binary->symbols.nr;
		     i += ranking->weights.nr ? binary->symbols.nr / NR_SPREAD_FUNCTIONS + 1 : 1)
			ret = ranking__add(ranking, binary->symbols.v[i].address, 1, err);
	}
	hashmap__for_each(&ranking->weights, entry)
		vec__push(&ranking->functions, *entry);
	vec__sort(&ranking->functions, compare_weights);
	return ret;
}

/* Find the compiler and release with the most weight. The options are its hottest function's. */
static void ranking__main_producer(const struct ranking *ranking, struct producer *out)
{
	struct hashmap totals = {};
	u64 most = 0;

	for (int pass = 0; pass < 2; pass++) {
		vec__for_each(&ranking->functions, entry) {
			struct producer build = producer__parse(entry_function(entry)->producer);
			struct hashmap_entry *total = hashmap__get(
				&totals, build.toolchain.compiler, build.toolchain.release);

			if (!pass) {
				total->val = count__add(total->val, entry->val);
			} else if (build.toolchain.compiler != COMPILER_UNKNOWN &&
				   total->val > most) {
				most = total->val;
				*out = build;
			}
		}
	}
	hashmap__exit(&totals);
}

static int ranking__find_discriminators(const struct ranking *ranking, struct producer *build,
					struct error *err)
{
	for (size_t i = 0; i < ranking->functions.nr && i < NR_DISCRIMINATOR_FUNCTIONS; i++) {
		struct source_function *function = entry_function(&ranking->functions.v[i]);
		int ret = debuginfo__read(ranking->info, function, err);

		if (ret)
			return ret;
		vec__for_each(&function->rows, row) {
			if (row->discriminator) {
				build->traits |= TRAIT_DISCRIMINATORS;
				return 0;
			}
		}
	}
	return 0;
}

/* The traits that show in the names of the functions. */
static unsigned int ranking__name_traits(const struct ranking *ranking)
{
	unsigned int traits = 0;
	u64 weights[2] = {};

	vec__for_each(&ranking->functions, entry) {
		const char *name = entry_function(entry)->decl->name;
		bool mangled = strstarts(name, "_Z");

		/* The standard library may be mangled otherwise, so one function is enough. */
		if (name__is_legacy_rust(name))
			traits |= TRAIT_LEGACY_MANGLING;
		/* Clang also mangles C's static functions when it makes their names unique. */
		if (!strstr(name, ".__uniq."))
			weights[mangled] = count__add(weights[mangled], entry->val);
	}
	return weights[true] > weights[false] ? traits | TRAIT_CXX : traits;
}

static int producer__read_dwarf(struct producer *build, enum compiler only, struct binary *binary,
				const struct counts *counts, struct error *err)
{
	struct ranking ranking = { .only = only };
	int ret = ranking__init(&ranking, binary, counts, err);

	if (!ret && only && !ranking.functions.nr)
		ret = error__set(err, -ENODATA, "no samples fell in the code of %s that %s built",
				 binary->path, compiler__name(only));
	if (!ret) {
		ranking__main_producer(&ranking, build);
		build->traits |= ranking__name_traits(&ranking);
		ret = ranking__find_discriminators(&ranking, build, err);
	}
	if (!ret && !binary__has_probes(binary) && build->toolchain.compiler != COMPILER_GCC &&
	    (!ranking.functions.nr || ranking.lines_only_weight > ranking.other_weight))
		ret = error__set(
			err, -ENODATA,
			"the debug information of %s does not say where its functions start; build with %s, and record again",
			binary->path, producer__debug_options(&ranking.lines_only_build));
	hashmap__exit(&ranking.weights);
	vec__exit(&ranking.functions);
	return ret;
}

int producer__read_for(struct producer *build, enum compiler only, struct binary *binary,
		       const struct counts *counts, struct error *err)
{
	bool probes;
	int ret = 0;

	binary__load(binary);
	probes = binary__has_probes(binary);

	*build = (struct producer){ .toolchain.compiler = probes ? COMPILER_CLANG :
								   COMPILER_UNKNOWN };
	if (!probes || binary__has_debuginfo(binary, NULL))
		ret = producer__read_dwarf(build, only, binary, counts, err);
	if (ret || build->toolchain.compiler == COMPILER_GCC)
		return ret;
	if (probes)
		build->traits |= TRAIT_PROBES;
	producer__read_symbols(build, binary);
	return 0;
}
