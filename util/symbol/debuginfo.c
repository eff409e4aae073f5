// SPDX-License-Identifier: GPL-2.0
/* Opens the DWARF, and finds the unit and the function that hold an address. */
#include <dwarf.h>
#include "util/symbol/locate.h"
#include "util/symbol/module.h"
#include "util/symbol/unit.h"

/* Namespaces, classes and blocks inside one another. */
#define MAX_NESTING 200

void extents__add(struct extents *extents, const struct debuginfo *info, struct unit *unit,
		  Dwarf_Die *die, void *owner)
{
	Dwarf_Addr base = 0, start, end, unit_base = 0;
	ptrdiff_t next = 0;

	/* libdw does not know the skeleton, whose address a split unit's range lists count from. */
	if (unit->split && dwarf_hasattr(die, DW_AT_ranges))
		dwarf_lowpc(&unit->top, &unit_base);
	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		struct extent extent = { start, end, owner, extents->nr };

		if (!base) {
			extent.start += unit_base;
			extent.end += unit_base;
		}
		/* Linkers give discarded code the address 0, or -1. */
		if (start < end && binary__section_at(info->binary, extent.start))
			vec__push(extents, extent);
	}
}

static int compare_extents(const void *a, const void *b)
{
	const struct extent *x = a, *y = b;

	return compare(x->start, y->start) ?: compare(x->order, y->order);
}

/* Where several claim the same code, as copies of an inline function do, the first keeps it. */
void extents__sort(struct extents *extents)
{
	size_t kept = 0;

	vec__sort(extents, compare_extents);
	vec__for_each(extents, extent) {
		if (kept && extent->start < extents->v[kept - 1].end)
			extent->start = extents->v[kept - 1].end;
		if (extent->start < extent->end)
			extents->v[kept++] = *extent;
	}
	extents->nr = kept;
}

/* The owner of @address or NULL; lowers *@end to where that changes. */
static void *extents__find(const struct extents *extents, u64 address, u64 *end)
{
	size_t next = vec__count_below(extents, end, address + 1);
	const struct extent *extent;
	u64 limit;

	if (next == extents->nr)
		return NULL;
	extent = &extents->v[next];
	limit = address < extent->start ? extent->start : extent->end;
	if (limit < *end)
		*end = limit;
	return address < extent->start ? NULL : extent->owner;
}

/* dwz names its file in .gnu_debugaltlink or, with -5, in .debug_sup. */
static int open_shared(struct debuginfo *info, struct elf_file *file, struct error *err)
{
	static const char *const names[] = { ".gnu_debugaltlink", ".debug_sup" };
	struct cursor links[2], *link;
	struct build_id id = {};
	const char *name;
	int ret = elf_file__read(file, names, links, 2, err);

	if (ret || (!links[0].size && !links[1].size))
		return ret;
	link = links[0].size ? &links[0] : &links[1];
	ret = cursor__skip(link, links[0].size ? 0 : 3, err) ?: cursor__string(link, &name, err);
	if (ret)
		return ret;
	if (links[0].size && cursor__left(link) <= BUILD_ID_MAX) {
		id.size = cursor__left(link);
		memcpy(id.data, link->data + link->pos, id.size);
	}
	info->shared_file = locate__shared_dwarf(info->binary, file, name, &id);
	if (!info->shared_file)
		return error__set(
			err, -ENOENT,
			"%s keeps part of its debug information in %s, which is missing; install it, or put it beside that file",
			file->path, name);
	ret = dwarf_file__read_sections(info->shared.sections, info->shared_file, false, err);
	if (ret)
		return ret;
	/* libdw takes a file of nothing but strings for one with no DWARF. */
	if (!info->shared.sections[DWARF_LINE].size)
		info->shared.sections[DWARF_LINE] = cursor__over(name, "", 1);
	ret = dwarf_file__begin(&info->shared, info->shared_file, err);
	if (!ret)
		dwarf_setalt(info->main.dwarf, info->shared.dwarf);
	return ret;
}

static int list_units(struct debuginfo *info, const struct elf_file *file, struct error *err)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die top;
	uint8_t type;
	int ret;

	while (!(ret = dwarf_get_units(info->main.dwarf, cu, &cu, NULL, &type, &top, NULL))) {
		struct unit *unit;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit = xcalloc(1, sizeof(*unit));
		vec__push(&info->units, unit);
		unit->top = top;
		extents__add(&info->code, info, unit, &top, unit);
	}
	if (ret < 0)
		return error__set(err, -EBADMSG, "%s: its debug information is damaged: %s",
				  file->path, dwarf_errmsg(-1));
	extents__sort(&info->code);
	return 0;
}

int binary__debuginfo(struct binary *binary, struct debuginfo **out, struct error *err)
{
	struct debuginfo *info;
	struct elf_file *file;
	int ret = 0;

	binary__load(binary);
	*out = binary->debuginfo;
	if (*out)
		return 0;
	if (!binary__has_debuginfo(binary, err))
		return -ENODATA;
	info = xcalloc(1, sizeof(*info));
	info->binary = binary;
	file = binary->debug_file ?: binary->file;
	if (binary->type == ET_REL && !file->relocator)
		ret = module__relocate(file, err);
	if (!ret)
		ret = dwarf_file__read_sections(info->main.sections, file, false, err);
	if (!ret)
		ret = dwarf_file__begin(&info->main, file, err);
	if (!ret)
		ret = open_shared(info, file, err);
	if (!ret)
		ret = list_units(info, file, err);
	if (ret)
		debuginfo__delete(info);
	else
		*out = binary->debuginfo = info;
	return ret;
}

static void unit__delete(struct unit *unit)
{
	vec__for_each(&unit->functions, function) {
		source_function__forget(&(*function)->source);
		free(*function);
	}
	vec__exit(&unit->functions);
	vec__exit(&unit->code);
	hashmap__exit(&unit->symbols);
	if (unit->split)
		split_unit__exit(unit->split);
	free(unit->split);
	free(unit);
}

void debuginfo__delete(struct debuginfo *info)
{
	if (!info)
		return;
	vec__for_each(&info->units, unit)
		unit__delete(*unit);
	vec__exit(&info->units);
	vec__exit(&info->code);
	hashmap__for_each(&info->tables, entry) {
		if (entry->ptr)
			line_table__exit(entry->ptr);
		free(entry->ptr);
	}
	hashmap__for_each(&info->decls, entry)
		free(entry->ptr);
	hashmap__exit(&info->tables);
	hashmap__exit(&info->paths);
	hashmap__exit(&info->decls);
	hashmap__exit(&info->decls_by_name);
	strtab__exit(&info->strings);
	dwarf_file__exit(&info->main);
	dwarf_file__exit(&info->shared);
	elf_file__close(info->shared_file);
	elf_file__close(info->package.file);
	free(info);
}

int debuginfo__line_table(struct debuginfo *info, Dwarf_Die *top, struct line_table **out,
			  struct error *err)
{
	struct hashmap_entry *entry = hashmap__get(&info->tables, (uintptr_t)top->addr, 0);
	bool shared = dwarf_cu_getdwarf(top->cu) == info->shared.dwarf;
	struct line_table *table;
	int ret = 0;

	if (!entry->ptr) {
		table = xcalloc(1, sizeof(*table));
		if (dwarf_hasattr(top, DW_AT_stmt_list))
			ret = line_table__init(table, shared ? &info->shared : &info->main,
					       die__number(top, DW_AT_stmt_list), err);
		if (ret) {
			line_table__exit(table);
			free(table);
			return ret;
		}
		entry->ptr = table;
	}
	*out = entry->ptr;
	return 0;
}

static void add_function(struct debuginfo *info, struct unit *unit, Dwarf_Die *die)
{
	size_t first = unit->code.nr;
	const struct elf_symbol *symbol;
	struct function *function;

	extents__add(&unit->code, info, unit, die, NULL);
	if (unit->code.nr == first)
		return;
	function = xcalloc(1, sizeof(*function));
	vec__push(&unit->functions, function);
	function->unit = unit;
	function->die = *die;
	function->source.producer = unit->producer;
	function->source.entry = unit->code.v[first].start;
	for (size_t i = first; i < unit->code.nr; i++)
		unit->code.v[i].owner = function;
	symbol = binary__symbol_at(info->binary, function->source.entry);
	if (symbol)
		unit__note_symbol(unit, function, symbol);
}

/*
 * Nearly all functions lie in the unit or its namespaces, and types are most of the DWARF. So
 * the first pass takes those, and only a miss starts the second, which takes the @buried rest.
 */
static void list_functions(struct debuginfo *info, struct unit *unit, Dwarf_Die *parent,
			   bool buried, int depth)
{
	bool second = unit->state == UNIT_OUTLINED;
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		bool open = tag == DW_TAG_namespace || tag == DW_TAG_module;

		if (tag == DW_TAG_subprogram && buried == second &&
		    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
			add_function(info, unit, &die);
		if (open || second)
			list_functions(info, unit, &die, buried || !open, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static int open_split(struct debuginfo *info, struct unit *unit, struct error *err)
{
	struct split_unit *split = xcalloc(1, sizeof(*split));
	int ret;

	ret = split_unit__open(split, &info->package, info->binary, &info->main, &unit->top, err);
	if (ret) {
		split_unit__exit(split);
		free(split);
		return ret;
	}
	unit->split = split;
	return 0;
}

static int unit__read_further(struct unit *unit, struct debuginfo *info, struct error *err)
{
	Dwarf_Die *top = &unit->top;

	if (!unit->split &&
	    (dwarf_hasattr(top, DW_AT_dwo_name) || dwarf_hasattr(top, DW_AT_GNU_dwo_name))) {
		struct lost_units *lost = info->binary->lost_units;
		struct error why;
		int ret = open_split(info, unit, &why);

		if (lost && (ret == -ENOENT || ret == -ESTALE)) {
			if (!lost->nr++)
				lost->first = why;
			unit->state = UNIT_SEARCHED;
			return 0;
		}
		if (ret)
			return error__set(err, ret, "%s", why.msg);
	}
	if (unit->split)
		top = &unit->split->die;
	unit->producer = die__string(top, DW_AT_producer) ?: "";
	unit->name = die__string(top, DW_AT_name);
	unit->folder = die__string(&unit->top, DW_AT_comp_dir);
	list_functions(info, unit, top, false, 0);
	extents__sort(&unit->code);
	unit->state++;
	return 0;
}

int debuginfo__function_at(struct debuginfo *info, u64 address, struct source_function **out,
			   u64 *end, struct error *err)
{
	struct function *function;
	u64 unit_end = UINT64_MAX;
	struct unit *unit = extents__find(&info->code, address, &unit_end);

	*out = NULL;
	*end = unit_end;
	if (!unit)
		return 0;
	while (!(function = extents__find(&unit->code, address, end))) {
		int ret;

		/* The padding between functions is in no symbol, and is not worth a search. */
		if (unit->state == UNIT_SEARCHED)
			return 0;
		if (unit->state == UNIT_OUTLINED && !binary__symbol_at(info->binary, address)) {
			*end = address + 1;
			return 0;
		}
		ret = unit__read_further(unit, info, err);
		if (ret)
			return ret;
		*end = unit_end;
	}
	*out = &function->source;
	if (function->source.decl)
		return 0;
	return debuginfo__decl(info, unit, &function->die, &function->source.decl, err);
}

const char *debuginfo__folder_at(const struct debuginfo *info, u64 address)
{
	u64 end = UINT64_MAX;
	const struct unit *unit = extents__find(&info->code, address, &end);

	return unit ? unit->folder : NULL;
}

const char *debuginfo__unit_name_at(const struct debuginfo *info, u64 address)
{
	u64 end = UINT64_MAX;
	const struct unit *unit = extents__find(&info->code, address, &end);

	return unit ? unit->name : NULL;
}

const char *debuginfo__producer_at(const struct debuginfo *info, u64 address)
{
	u64 end = UINT64_MAX;
	const struct unit *unit = extents__find(&info->code, address, &end);

	return unit && unit->producer ? unit->producer : "";
}
