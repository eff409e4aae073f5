// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include "util/base/path.h"
#include "util/optimize/stages/sources.h"
#include "util/symbol/dwarf-file.h"

/* Add @name, which a unit that was compiled in @folder gives. @seen spares repeated lookups. */
static void add_file(struct strtab *files, struct strtab *seen, const char *folder,
		     const char *name)
{
	struct path real, path = *name == '/' ? path__format("%s", name) :
						path__format("%s/%s", folder, name);

	if (seen && strtab__find(seen, path.str))
		return;
	if (seen)
		strtab__intern(seen, path.str);
	if (realpath(path.str, real.str))
		strtab__intern(files, real.str);
}

static void sources__add_unit(struct sources *sources, struct strtab *seen, Dwarf_Die *unit)
{
	const char *folder = die__string(unit, DW_AT_comp_dir) ?: ".";
	const char *name = die__string(unit, DW_AT_name);
	Dwarf_Files *files;
	size_t nr;

	if (name)
		add_file(&sources->units, NULL, folder, name);
	sources->has_rust |= dwarf_srclang(unit) == DW_LANG_Rust;
	sources->has_go |= dwarf_srclang(unit) == DW_LANG_Go;
	if (dwarf_getsrcfiles(unit, &files, &nr))
		return;
	for (size_t i = 0; i < nr; i++) {
		name = dwarf_filesrc(files, i, NULL, NULL);
		if (name)
			add_file(&sources->files, seen, folder, name);
	}
}

int sources__read(struct sources *sources, const char *binary, struct error *err)
{
	struct dwarf_file dwarf = {};
	struct strtab seen = {};
	struct elf_file *file;
	Dwarf_CU *unit = NULL;
	Dwarf_Die top;
	int ret = elf_file__open(binary, &file, err);

	if (ret)
		return ret;
	if (elf_file__has_dwarf(file))
		ret = dwarf_file__read_sections(dwarf.sections, file, false, err) ?:
			      dwarf_file__begin(&dwarf, file, err);
	while (!ret && dwarf.dwarf &&
	       !dwarf_get_units(dwarf.dwarf, unit, &unit, NULL, NULL, &top, NULL))
		if (top.addr)
			sources__add_unit(sources, &seen, &top);
	strtab__exit(&seen);
	dwarf_file__exit(&dwarf);
	elf_file__close(file);
	return ret;
}

bool sources__has_call(const struct sources *sources, const struct journal_entry *call)
{
	if (call->toolchain.compiler == COMPILER_RUSTC)
		return sources->has_rust;
	if (call->toolchain.compiler == COMPILER_GO)
		return sources->has_go;
	/* The unit of the C code in a Go file has the name of a file that is gone. */
	vec__for_each(&call->sources, source)
		if (strtab__find(sources->has_go ? &sources->files : &sources->units, *source))
			return true;
	/* The unit of a precompiled module has that file's name. */
	vec__for_each(&call->objects, object)
		if (!call->links && strtab__find(&sources->units, *object))
			return true;
	return false;
}

void sources__exit(struct sources *sources)
{
	strtab__exit(&sources->units);
	strtab__exit(&sources->files);
}
