// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/output.h"
#include "util/convert/layout/block-order.h"
#include "util/convert/output/linker-order.h"
#include "util/convert/output/propeller.h"
#include "util/symbol/debuginfo.h"
#include "util/symbol/elf-file.h"
#include "util/toolchain/promoted.h"

#define ORDER_SUFFIX ".order"

/* What comes before the first of each thing, by the version of the file. */
static const struct syntax {
	const char *header, *function, *alias, *cluster;
} syntaxes[] = {
	{ "", "!", "/", "\n!!" },
	{ "v1\n", "f ", " ", "\nc" },
};

struct propeller {
	const struct output_job *job;
	struct block_map map;
	function_order order;
	function_order split; /* the functions that have blocks left over, for NAME.cold */
	struct strtab names;
	/* This maps a name and a source file or NULL, both in @names, to the number of symbols. */
	struct hashmap namesakes;
	struct debuginfo *info; /* This is NULL unless source files are to be named. */
	size_t nr_listed, nr_ambiguous;
};

int propeller__choose(struct output_job *job, struct error *err)
{
	const struct elf_file *file = binary__file_with(job->binary, BLOCK_MAP_SECTION);

	job->name = "propeller";
	job->description = "Propeller's order of basic blocks";
	job->suffix = ".propeller";
	if (!file)
		return error__set(
			err, -ENODATA,
			"%s has no map of its basic blocks; build it with Clang 19 or later and %s (with -flto, also %s), and record again",
			job->binary->path, FLAG_BLOCK_MAP, FLAG_LLD_BLOCK_MAP);
	if (file->header.e_ident[EI_CLASS] != ELFCLASS64 || job->binary->type == ET_REL)
		return error__set(err, -ENOTSUP, "%s: Propeller needs a linked 64-bit binary",
				  job->binary->path);
	return 0;
}

/* A promoted static counts under its plain name, as its suffix changes with each build. */
static const char *propeller__intern(struct propeller *propeller, const char *name)
{
	return strtab__intern_len(&propeller->names, name, promoted__plain_length(name));
}

static void propeller__count_names(struct propeller *propeller)
{
	vec__for_each(&propeller->job->binary->symbols, symbol)
		hashmap__add(&propeller->namesakes,
			     (uintptr_t)propeller__intern(propeller, symbol->name), 0, 1);
}

/* Return the source file of @symbol as Clang's reader of the list spells it, interned, or NULL. */
static const char *propeller__module(struct propeller *propeller, const struct elf_symbol *symbol)
{
	struct source_function *function;
	const char *name;
	u64 end;

	if (!propeller->info ||
	    debuginfo__function_at(propeller->info, symbol->address, &function, &end, NULL) ||
	    !function)
		return NULL;
	name = debuginfo__unit_name_at(propeller->info, symbol->address);
	while (name && strstarts(name, "./"))
		name += 1 + strspn(name + 1, "/");
	/* The list has no way to quote a name. */
	return name && *name && !strpbrk(name, " \t\r\n") ?
		       strtab__intern(&propeller->names, name) :
		       NULL;
}

static u64 propeller__namesakes(struct propeller *propeller, const char *name, const char *module)
{
	const struct hashmap_entry *entry =
		hashmap__find(&propeller->namesakes, (uintptr_t)propeller__intern(propeller, name),
			      (uintptr_t)module);

	return entry ? entry->val : 0;
}

/* One source file may have been compiled twice, and two in different folders may have one name. */
static void propeller__count_modules(struct propeller *propeller)
{
	vec__for_each(&propeller->job->binary->symbols, symbol) {
		const char *module;

		if (propeller__namesakes(propeller, symbol->name, NULL) == 1)
			continue;
		module = propeller__module(propeller, symbol);
		if (module)
			hashmap__add(&propeller->namesakes,
				     (uintptr_t)propeller__intern(propeller, symbol->name),
				     (uintptr_t)module, 1);
	}
}

/*
 * Whether only @symbol has its names in @module, or anywhere if that is NULL. Clang would give the
 * order to each function of the name, and say nothing of unknown blocks.
 */
static bool propeller__can_name(struct propeller *propeller, const struct elf_symbol *symbol,
				const char *module)
{
	elf_symbol__for_each_alias(propeller->job->binary, symbol, alias) {
		if (!linker__can_name(alias->name) ||
		    propeller__namesakes(propeller, alias->name, module) > 1)
			return false;
	}
	return true;
}

static void propeller__print_function(struct propeller *propeller, const struct elf_symbol *symbol,
				      FILE *fp)
{
	const struct mapped_function *function = block_map__find(&propeller->map, symbol->address);
	const struct propeller_options *options = &propeller->job->propeller;
	const struct syntax *syntax = &syntaxes[!options->version_0];
	const char *module;
	block_order blocks = {};

	if (!function)
		return;
	module = propeller__module(propeller, symbol);
	if (!propeller__can_name(propeller, symbol, module)) {
		propeller->nr_ambiguous++;
		return;
	}
	block_order__build(&blocks, &propeller->map, function, propeller->job->counts,
			   !options->split_only, options->layout_only);
	if (module && !options->version_0)
		fprintf(fp, "m %s\n", module);
	elf_symbol__for_each_alias(propeller->job->binary, symbol, alias)
		fprintf(fp, "%s%s", alias == symbol ? syntax->function : syntax->alias,
			alias->name);
	if (module && options->version_0)
		fprintf(fp, " M=%s", module);
	vec__for_each(&blocks, id)
		fprintf(fp, "%s%u", id == blocks.v ? syntax->cluster : " ", *id);
	fputc('\n', fp);
	propeller->nr_listed++;
	if (blocks.nr < function->nr)
		vec__push(&propeller->split, symbol);
	vec__exit(&blocks);
}

static int propeller__print_blocks(struct propeller *propeller, FILE *fp, struct error *err)
{
	const struct output_job *job = propeller->job;

	if (job->propeller.module_names) {
		int ret = binary__debuginfo(job->binary, &propeller->info, err);

		if (ret)
			return ret;
	}
	propeller__count_names(propeller);
	propeller__count_modules(propeller);
	fputs(syntaxes[!job->propeller.version_0].header, fp);
	vec__for_each(&propeller->order, symbol)
		propeller__print_function(propeller, *symbol, fp);
	if (propeller->nr_ambiguous)
		texts__add(
			job->advice,
			"%zu of the functions keep their layout, as others have the same name; add %s to both builds.",
			propeller->nr_ambiguous, FLAG_UNIQUE_NAMES);
	if (!propeller->nr_listed)
		return error__set(
			err, -ENODATA,
			"no function that ran in %s has a map of its basic blocks and a name of its own; compile all of it with %s %s, and record again",
			job->binary->path, FLAG_BLOCK_MAP, FLAG_UNIQUE_NAMES);
	return 0;
}

static int propeller__write_order(const struct propeller *propeller, const char *path,
				  struct error *err)
{
	const struct binary *binary = propeller->job->binary;
	struct texts names = {};
	int ret;

	linker_order__add_names(&names, &propeller->order, binary, "");
	linker_order__add_names(&names, &propeller->split, binary, COLD_SUFFIX);
	ret = linker__write_order(LINKER_LLD, &names, path, err);
	texts__exit(&names);
	return ret;
}

static int propeller__write_files(struct propeller *propeller, const char *path,
				  const char *order_path, struct error *err)
{
	struct output out;
	int ret = file__check_output(path, FILE_OTHER, err) ?: output__open(&out, path, err);

	if (ret)
		return ret;
	ret = propeller__print_blocks(propeller, out.fp, err);
	if (!ret && order_path)
		ret = propeller__write_order(propeller, order_path, err);
	if (!ret)
		return output__commit(&out, err);
	output__abort(&out);
	return ret;
}

static void add_flags(struct output_job *job, const char *path, const char *order_path)
{
	texts__add(job->flags, FLAG_BLOCK_LIST "%s", path);
	if (order_path)
		linker__add_flags(LINKER_LLD, order_path, job->flags);
	texts__add(
		job->advice,
		"The blocks are known by number, so keep the source and all other flags, but for %s. With -flto, also give the link %s%s.",
		FLAG_BLOCK_MAP, FLAG_LLD_BLOCK_LIST, path);
}

int propeller__write(struct output_job *job, const char *path, struct error *err)
{
	static const char *const name = BLOCK_MAP_SECTION;
	struct propeller propeller = { .job = job };
	const char *order_path = job->propeller.order_path;
	char *beside = NULL;
	struct cursor section;
	int ret;

	/* Nothing is written beside standard output or a device. */
	if (!order_path && strcmp(path, "-") && !strstarts(path, "/dev/"))
		order_path = beside = xasprintf("%s" ORDER_SUFFIX, path);
	ret = elf_file__read(binary__file_with(job->binary, name), &name, &section, 1, err);
	if (!ret)
		ret = block_map__parse(&propeller.map, section, err);
	if (!ret)
		ret = linker_order__build(&propeller.order, job, err);
	if (!ret) {
		add_flags(job, path, order_path);
		ret = propeller__write_files(&propeller, path, order_path, err);
	}
	block_map__exit(&propeller.map);
	vec__exit(&propeller.order);
	vec__exit(&propeller.split);
	strtab__exit(&propeller.names);
	hashmap__exit(&propeller.namesakes);
	free(beside);
	return ret;
}
