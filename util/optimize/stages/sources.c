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
	if (realpath(path.str, real.str)) {
		strtab__intern(files, real.str);
		return;
	}
	/* A container may have had the project in another folder, so the ends of the path are tried. */
	for (const char *end = path.str; !path__exists(folder) && (end = strchr(end, '/'));) {
		if (*++end != '/' && realpath(end, real.str)) {
			strtab__intern(files, real.str);
			return;
		}
	}
}

static void sources__add_unit(Dwarf_Die *unit, void *ctx)
{
	struct sources *sources = ctx;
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
			add_file(&sources->files, &sources->seen, folder, name);
	}
}

int sources__read(struct sources *sources, const char *binary, struct error *err)
{
	int ret = dwarf_file__for_each_unit(binary, sources__add_unit, sources, err);

	strtab__exit(&sources->seen);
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

const struct toolchain *sources__toolchain(const struct sources *sources,
					   const struct toolchain *built,
					   const struct journal *journal)
{
	const struct toolchain *found = NULL;

	vec__for_each(journal, call)
		if (call->toolchain.compiler == built->compiler &&
		    sources__has_call(sources, call) &&
		    (!found || call->toolchain.release == built->release))
			found = &call->toolchain;
	return found;
}

void sources__exit(struct sources *sources)
{
	strtab__exit(&sources->units);
	strtab__exit(&sources->files);
}
