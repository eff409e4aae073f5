// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include "util/symbol/locate.h"
#include "util/symbol/split.h"

static int split_package__open(struct split_package *package, const struct binary *binary,
			       struct error *err)
{
	static const char *const index = ".debug_cu_index";

	if (package->searched)
		return 0;
	package->searched = true;
	package->file = locate__split_dwarf(binary, NULL, NULL);
	if (!package->file)
		return 0;
	return dwarf_file__read_sections(package->sections, package->file, true, err) ?:
		       elf_file__read(package->file, &index, &package->index, 1, err);
}

static int read_cell(struct cursor cur, u64 index, u32 *out, struct error *err)
{
	return cursor__skip(&cur, index * sizeof(*out), err) ?: cursor__u32(&cur, out, err);
}

/* Which of our sections a column of the index cuts up; DWARF_SECTIONS for the rest. */
static enum dwarf_section column_section(u32 column, bool standard)
{
	switch (column) {
	case 1:
		return DWARF_INFO;
	case 3:
		return DWARF_ABBREV;
	case 6:
		return DWARF_STR_OFFSETS;
	case 8: /* macros, in the index that came before DWARF 5 */
		return standard ? DWARF_RNGLISTS : DWARF_SECTIONS;
	default:
		return DWARF_SECTIONS;
	}
}

static int narrow(struct cursor *section, u64 start, u64 size, struct error *err)
{
	const void *data;
	int ret = cursor__skip(section, start, err) ?: cursor__take(section, size, 1, &data, err);

	if (!ret)
		*section = (struct cursor){ section->path, data, size, 0, section->swap };
	return ret;
}

/* Fill @sections with the parts of unit @id; they stay empty if the package lacks it. */
static int split_package__find(const struct split_package *package, u64 id,
			       struct cursor sections[DWARF_SECTIONS], struct error *err)
{
	u32 version, columns, units, slots, row = 0;
	struct cursor cur = package->index, rows;
	int ret;

	if (!cur.size)
		return 0;
	if (cursor__u32(&cur, &version, err) || cursor__u32(&cur, &columns, err) ||
	    cursor__u32(&cur, &units, err) || cursor__u32(&cur, &slots, err))
		return -EBADMSG;
	rows = cur;
	ret = cursor__skip(&rows, slots * sizeof(id), err);
	for (u32 slot = 0; !ret && !row && slot < slots; slot++) {
		u64 found;

		ret = cursor__u64(&cur, &found, err);
		if (!ret && found == id)
			ret = read_cell(rows, slot, &row, err);
	}
	if (ret || !row)
		return ret;
	memcpy(sections, package->sections, sizeof(package->sections));
	for (u64 i = 0; !ret && i < columns; i++) {
		u32 column, start, size;
		enum dwarf_section section;

		ret = read_cell(rows, slots + i, &column, err);
		if (!ret)
			ret = read_cell(rows, slots + (u64)row * columns + i, &start, err);
		if (!ret)
			ret = read_cell(rows, slots + ((u64)units + row) * columns + i, &size, err);
		section = ret ? DWARF_SECTIONS : column_section(column, version != 2);
		if (section != DWARF_SECTIONS)
			ret = narrow(&sections[section], start, size, err);
	}
	return ret;
}

/* The unit's addresses, and before DWARF 5 its ranges, stay in the binary, from @base on. */
static int borrow(struct split_unit *unit, const struct dwarf_file *main,
		  enum dwarf_section section, u64 base, struct error *err)
{
	struct cursor *cur = &unit->dwarf.sections[section];

	*cur = main->sections[section];
	return cur->size ? narrow(cur, base, cur->size - base, err) : 0;
}

static u64 unit_id(Dwarf_CU *cu)
{
	uint64_t id = 0;

	dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

int split_unit__open(struct split_unit *unit, struct split_package *package,
		     const struct binary *binary, const struct dwarf_file *main,
		     Dwarf_Die *skeleton, struct error *err)
{
	const char *name = die__string(skeleton, DW_AT_dwo_name)	     ?:
				   die__string(skeleton, DW_AT_GNU_dwo_name) ?:
									       "its .dwo file";
	u64 id = unit_id(skeleton->cu),
	    addresses = die__number(skeleton, DW_AT_addr_base) ?:
				die__number(skeleton, DW_AT_GNU_addr_base);
	struct cursor *sections = unit->dwarf.sections;
	const struct elf_file *file;
	Dwarf_CU *cu = NULL;
	int ret;

	ret = split_package__open(package, binary, err) ?:
		      split_package__find(package, id, sections, err);
	if (!ret && !sections[DWARF_INFO].size) {
		unit->file = locate__split_dwarf(binary, die__string(skeleton, DW_AT_comp_dir),
						 name);
		if (!unit->file)
			return error__set(
				err, -ENOENT,
				"%s was built with -gsplit-dwarf, and %s is missing; put that file, or %s.dwp, beside it",
				binary->path, name, basename(binary->path));
		ret = dwarf_file__read_sections(sections, unit->file, true, err);
	}
	file = unit->file ?: package->file;
	ret = ret ?: borrow(unit, main, DWARF_ADDR, addresses, err);
	if (!ret)
		ret = borrow(unit, main, DWARF_RANGES, die__number(skeleton, DW_AT_GNU_ranges_base),
			     err);
	ret = ret ?: dwarf_file__begin(&unit->dwarf, file, err);
	if (ret)
		return ret;
	while (!dwarf_get_units(unit->dwarf.dwarf, cu, &cu, NULL, NULL, &unit->die, NULL)) {
		if (unit_id(cu) == id)
			return 0;
	}
	return error__set(err, -ESTALE, "%s is from another build than %s; build and record again",
			  file->path, binary->path);
}

void split_unit__exit(struct split_unit *unit)
{
	dwarf_file__exit(&unit->dwarf);
	elf_file__close(unit->file);
	unit->file = NULL;
}
