// SPDX-License-Identifier: GPL-2.0
/* The name, file and first line of a function, which DWARF spreads over a chain of entries. */
#include <dwarf.h>
#include <linux/string.h>
#include "util/base/xalloc.h"
#include "util/symbol/names.h"
#include "util/symbol/unit.h"

/* A copy refers to its abstract function, and that to its declaration; LTO adds a link or two. */
#define MAX_CHAIN 16

static bool follow(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute attr;
	Dwarf_Die next;

	if (!dwarf_attr(die, attribute, &attr))
		return false;
	/* libdw looks for the standard form of a reference into dwz's file in the wrong file. */
	if (attr.form == DW_FORM_ref_sup4)
		attr.form = DW_FORM_GNU_ref_alt;
	if (!dwarf_formref_die(&attr, &next))
		return false;
	*die = next;
	return true;
}

static Dwarf_Die abstract_origin(Dwarf_Die die)
{
	for (int i = 0; i < MAX_CHAIN && follow(&die, DW_AT_abstract_origin); i++)
		;
	return die;
}

void unit__note_symbol(struct unit *unit, struct function *function,
		       const struct elf_symbol *symbol)
{
	struct hashmap_entry *entry;

	if (symbol->address != function->source.entry || !strstarts(symbol->name, "_Z"))
		return;
	entry = hashmap__get(&unit->symbols, (uintptr_t)abstract_origin(function->die).addr, 0);
	entry->ptr = (void *)symbol;
}

/*
 * GCC gives no linkage name to C++ functions that are local to their unit. Among aliases, take
 * the constructor for base objects, which is the one with a body, or the one that bears @bare.
 */
static const char *symbol_name(const struct debuginfo *info, struct unit *unit, Dwarf_Die *die,
			       const char *bare)
{
	const struct binary *binary = info->binary;
	const struct elf_symbol *first, *best;
	struct hashmap_entry *entry = hashmap__find(&unit->symbols,
						    (uintptr_t)abstract_origin(*die).addr, 0);

	if (!entry)
		return NULL;
	first = best = entry->ptr;
	for (const struct elf_symbol *alias = first + 1;
	     alias < binary->symbols.v + binary->symbols.nr && alias->address == first->address;
	     alias++) {
		if (name__same_structor(best->name, alias->name) ||
		    (bare && !strstr(best->name, bare) && strstr(alias->name, bare)))
			best = alias;
	}
	return best->name;
}

void debuginfo__path(struct debuginfo *info, const struct line_table *table, u64 file,
		     const char *base, const char **out)
{
	struct hashmap_entry *entry = hashmap__get(&info->paths, (uintptr_t)table, file);

	if (!entry->ptr) {
		char *path = line_table__path(table, file, base);

		entry->ptr = path ? (void *)strtab__intern(&info->strings, path) : NULL;
		free(path);
	}
	*out = entry->ptr;
}

static int find_path(struct debuginfo *info, struct unit *unit, Dwarf_Attribute *file,
		     const char **out, struct error *err)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(file->cu);
	struct line_table *table;
	Dwarf_Die top = unit->top;
	Dwarf_Word index;
	int ret;

	if (dwarf_formudata(file, &index))
		return 0;
	/* A split unit numbers files as its skeleton does. */
	if ((dwarf == info->main.dwarf || dwarf == info->shared.dwarf) &&
	    !dwarf_cu_die(file->cu, &top, NULL, NULL, NULL, NULL, NULL, NULL))
		return 0;
	ret = debuginfo__line_table(info, &top, &table, err);
	if (!ret)
		debuginfo__path(info, table, index,
				die__string(&top, DW_AT_comp_dir) ?: unit->folder, out);
	return ret;
}

static void index_by_name(struct debuginfo *info, struct source_decl *decl)
{
	for (u64 rank = 0;; rank++) {
		struct hashmap_entry *entry = hashmap__get(&info->decls_by_name,
							   (uintptr_t)decl->name, rank);
		const struct source_decl *known;

		known = entry->ptr ?: (entry->ptr = decl);
		if (known->path == decl->path && known->line == decl->line)
			return;
	}
}

/* @declaration, the last of the chain that starts at @copy, gave @decl no line. */
static int read_generated(struct debuginfo *info, struct unit *unit, Dwarf_Die *copy,
			  Dwarf_Die *declaration, struct source_decl *decl, struct error *err)
{
	Dwarf_Attribute file;
	Dwarf_Die closure;
	int ret = 0;

	if (generated__closure(declaration, &closure)) {
		decl->nested = true;
		decl->line = die__number(&closure, DW_AT_decl_line);
		if (dwarf_attr(&closure, DW_AT_decl_file, &file))
			ret = find_path(info, unit, &file, &decl->path, err);
	}
	return ret ?: generated__find_start(info, unit, copy, decl, err);
}

static int read_decl(struct debuginfo *info, struct unit *unit, Dwarf_Die *copy, Dwarf_Die *origin,
		     struct source_decl *decl, struct error *err)
{
	const char *linkage = NULL, *bare = NULL;
	Dwarf_Attribute file = {};
	Dwarf_Die die = *origin;
	int links = 0;
	char *name;

	do {
		linkage = linkage					?:
				  die__string(&die, DW_AT_linkage_name) ?:
				  die__string(&die, DW_AT_MIPS_linkage_name);
		bare = bare ?: die__string(&die, DW_AT_name);
		decl->line = decl->line ?: die__number(&die, DW_AT_decl_line);
		decl->external |= dwarf_hasattr(&die, DW_AT_external);
		decl->generated |= dwarf_hasattr(&die, DW_AT_artificial);
		if (!file.cu && !dwarf_attr(&die, DW_AT_decl_file, &file))
			file.cu = NULL;
	} while (++links < MAX_CHAIN &&
		 (follow(&die, DW_AT_abstract_origin) || follow(&die, DW_AT_specification)));

	linkage = linkage ?: symbol_name(info, unit, origin, bare) ?: bare ?: "";
	/* Go makes no clones, and "main.part" is an ordinary name there. */
	name = xstrndup(linkage, strstarts(unit->producer, "Go ") ? strlen(linkage) :
								    name__source_length(linkage));
	name__make_concrete(name);
	decl->name = strtab__intern(&info->strings, name);
	free(name);
	decl->nested = strstarts(decl->name, "_ZZ");
	if (decl->generated && !decl->line && strstarts(unit->producer, "GNU "))
		return read_generated(info, unit, copy, &die, decl, err);
	return file.cu ? find_path(info, unit, &file, &decl->path, err) : 0;
}

int debuginfo__decl(struct debuginfo *info, struct unit *unit, Dwarf_Die *die,
		    const struct source_decl **out, struct error *err)
{
	struct hashmap_entry *entry;
	struct source_decl *decl;
	Dwarf_Die origin = *die;
	int ret;

	if (!dwarf_hasattr(die, DW_AT_linkage_name) && !dwarf_hasattr(die, DW_AT_MIPS_linkage_name))
		follow(&origin, DW_AT_abstract_origin);
	entry = hashmap__get(&info->decls, (uintptr_t)origin.addr, 0);
	if (!entry->ptr) {
		decl = xcalloc(1, sizeof(*decl));
		ret = read_decl(info, unit, die, &origin, decl, err);
		if (!ret)
			index_by_name(info, decl);
		if (ret) {
			free(decl);
			return ret;
		}
		entry->ptr = decl;
	}
	*out = entry->ptr;
	return 0;
}

const struct source_decl *debuginfo__find_decl(const struct debuginfo *info, const char *name,
					       const char *file)
{
	uintptr_t key = (uintptr_t)strtab__find(&info->strings, name);
	const struct source_decl *found = NULL;
	const struct hashmap_entry *entry;

	for (u64 rank = 0; (entry = hashmap__find(&info->decls_by_name, key, rank)); rank++) {
		const struct source_decl *decl = entry->ptr;

		if (!decl->path || (file && strcmp(basename(decl->path), basename(file))))
			continue;
		if (found && (found->line != decl->line ||
			      strcmp(basename(found->path), basename(decl->path))))
			return NULL;
		found = found ?: decl;
	}
	return found;
}
