// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <linux/string.h>
#include "util/optimize/drift/function-text.h"
#include "util/optimize/intercept/symbols.h"
#include "util/optimize/stages/present.h"
#include "util/profile/hashes.h"
#include "util/symbol/binary.h"
#include "util/symbol/dwarf-file.h"

#define MOST_NESTING 100

int present_binaries__list(struct present_binaries *binaries, const char *cache, u64 start,
			   struct error *err)
{
	struct texts paths = {};
	int ret = 0;

	symbols__list(cache, &paths);
	for (size_t i = 0; !ret && i < paths.nr; i++) {
		struct source_index index = {};

		ret = source_index__read(
			&index, path__format("%s" SOURCE_INDEX_SUFFIX, paths.v[i]).str, err);
		if (!ret && index.date >= start)
			vec__push(binaries, { xstrdup(paths.v[i]), .index = index });
		else
			source_index__exit(&index);
	}
	texts__exit(&paths);
	if (!ret && !binaries->nr)
		return error__set(
			err, -ENOENT,
			"the build linked no program or shared library that a profile could be for; give a --build that cleans first");
	return ret;
}

static void present_binary__add_function(struct present_binary *present, const char *name)
{
	if (!name || strtab__find(&present->functions, name))
		return;
	name = strtab__intern(&present->functions, name);
	function_names__add(&present->canonical, name);
	if (present->spellings.nr < present->canonical.strings.nr)
		vec__push(&present->spellings, name);
}

static void present_binary__add_children(struct present_binary *present, Dwarf_Die *parent,
					 int depth)
{
	Dwarf_Die die;

	if (depth > MOST_NESTING || dwarf_child(parent, &die))
		return;
	do {
		const char *symbol;

		if (dwarf_tag(&die) == DW_TAG_subprogram) {
			symbol = die__string(&die, DW_AT_linkage_name);
			/* C declares the functions of other binaries that it calls. */
			if (symbol || depth || !dwarf_hasattr(&die, DW_AT_declaration) ||
			    !dwarf_hasattr(&die, DW_AT_external))
				present_binary__add_function(
					present, symbol ?: die__string(&die, DW_AT_name));
		}
		present_binary__add_children(present, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static void present_binary__add_unit(Dwarf_Die *unit, void *ctx)
{
	present_binary__add_children(ctx, unit, 0);
}

static int present_binary__read(struct present_binary *present, struct error *err)
{
	struct binary *binary;
	int ret;

	if (present->is_read)
		return 0;
	present->is_read = true;
	ret = dwarf_file__for_each_unit(present->path, present_binary__add_unit, present, err);
	if (!ret)
		ret = sources__read(&present->sources, present->path, err);
	if (!ret)
		ret = binary__open(present->path, NULL, &binary, err);
	if (ret)
		return ret;
	binary__load(binary);
	vec__for_each(&binary->symbols, symbol)
		present_binary__add_function(present, symbol->name);
	binary__close(binary);
	return 0;
}

const char *present_binary__spelling(const struct present_binary *present, const char *name)
{
	const char *known = strtab__find(&present->functions, name);
	char *canonical;

	if (known)
		return known;
	canonical = function_name__canonical(name);
	known = strtab__find(&present->canonical, canonical);
	free(canonical);
	return known ? present->spellings.v[strtab__id(known)] : NULL;
}

/* All Go programs have the functions of the standard library, whose paths start with no domain. */
static bool is_go_programs_own(const char *name)
{
	const char *slash = strchr(name, '/');

	return strstarts(name, "main.") || (slash && memchr(name, '.', slash - name));
}

static double present_binary__fit(const struct present_binary *present,
				  const struct profile *profile)
{
	double found[2] = {}, total[2] = {};

	profile__for_each_func(profile, func) {
		bool tells_more = present->sources.has_go && is_go_programs_own(func->name->text);
		double counts = profile_func__own(func);

		total[tells_more] += counts;
		if (counts && present_binary__spelling(present, func->name->text))
			found[tells_more] += counts;
	}
	return total[true] ? found[true] / total[true] : found[false] / (total[false] ?: 1);
}

int present_binaries__match(struct present_binaries *binaries, struct profile *profile,
			    const char *name, double enough, struct present_binary **best,
			    double *fit, struct error *err)
{
	*best = binaries->v;
	*fit = 0;
	for (int wants_name = true; wants_name >= false && *fit < enough; wants_name--) {
		vec__for_each(binaries, present) {
			double own;
			int ret;

			if (wants_name != !strcmp(present->index.binary, name))
				continue;
			ret = present_binary__read(present, err);
			if (!ret && profile__has_hashes(profile))
				ret = profile__unhash(profile, &present->functions, err);
			if (ret)
				return ret;
			own = present_binary__fit(present, profile);
			*best = own > *fit ? present : *best;
			*fit = own > *fit ? own : *fit;
		}
	}
	return 0;
}

void present_binaries__exit(struct present_binaries *binaries)
{
	vec__for_each(binaries, present) {
		free(present->path);
		source_index__exit(&present->index);
		sources__exit(&present->sources);
		strtab__exit(&present->functions);
		strtab__exit(&present->canonical);
		vec__exit(&present->spellings);
	}
	vec__exit(binaries);
}
