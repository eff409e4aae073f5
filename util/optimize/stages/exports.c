// SPDX-License-Identifier: GPL-2.0
#include "util/base/words.h"
#include "util/optimize/intercept/archive.h"
#include "util/optimize/stages/exports.h"
#include "util/symbol/elf-file.h"

/*
 * Weak symbols come and go with inlining, so only the strong ones must stay. LTO may make a weak one
 * strong, which the dynamic linker does not tell apart.
 */
struct interface {
	struct strtab strong, all;
};

/* Add the symbols that the binary at @path defines for others, as far as asked. */
static void list_exports(const char *path, bool with_data, bool with_weak, struct strtab *names)
{
	struct elf_file *file;
	GElf_Shdr section;
	GElf_Sym symbol;

	if (elf_file__open(path, &file, NULL))
		return;
	elf__for_each_symbol(file->elf, SHT_DYNSYM, &section, &symbol) {
		const char *name = elf_strptr(file->elf, section.sh_link, symbol.st_name);
		int type = GELF_ST_TYPE(symbol.st_info), bind = GELF_ST_BIND(symbol.st_info);

		if (name && symbol.st_shndx && !word__matches(name, WORDS("_init", "_fini")) &&
		    (bind == STB_GLOBAL || (with_weak && bind == STB_WEAK)) &&
		    (with_data || type == STT_FUNC || type == STT_GNU_IFUNC))
			strtab__intern(names, name);
	}
	elf_file__close(file);
}

/* A program's exported data includes copies of the libraries' variables that it happens to use. */
static void interface__read(struct interface *interface, const char *path)
{
	bool with_data = is_library(path);

	list_exports(path, with_data, false, &interface->strong);
	list_exports(path, with_data, true, &interface->all);
}

static void interface__exit(struct interface *interface)
{
	strtab__exit(&interface->strong);
	strtab__exit(&interface->all);
}

/* Return one of @names that @others lack, or NULL. */
static const char *find_extra(const struct strtab *names, const struct strtab *others)
{
	vec__for_each(&names->strings, name)
		if (!strtab__find(others, *name))
			return *name;
	return NULL;
}

/* Append the @names to @list, and then an empty text. */
static void add_group(struct texts *list, const struct strtab *names)
{
	vec__for_each(&names->strings, name)
		texts__add(list, "%s", *name);
	vec__push(list, xstrdup(""));
}

/* Read the group that follows index *@at, and leave that at its end. */
static void take_group(const struct texts *list, size_t *at, struct strtab *names)
{
	while (++*at < list->nr && *list->v[*at])
		strtab__intern(names, list->v[*at]);
}

static void list_linked(const struct journal *calls, struct texts *paths)
{
	vec__for_each(calls, call)
		if (call->links && call->output.nr)
			texts__add_once(paths, "%s", call->output.v[0]);
}

/* The file lists each binary's absolute path, its strong symbols, and all of them. */
int exports__save(const struct journal *calls, const char *path, struct error *err)
{
	struct texts binaries = {}, list = {};
	int ret;

	list_linked(calls, &binaries);
	vec__for_each(&binaries, binary) {
		struct interface interface = {};

		interface__read(&interface, *binary);
		if (interface.strong.strings.nr) {
			texts__add(&list, "%s", *binary);
			add_group(&list, &interface.strong);
			add_group(&list, &interface.all);
		}
		interface__exit(&interface);
	}
	ret = path__write_list(path, &list, err);
	texts__exit(&binaries);
	texts__exit(&list);
	return ret;
}

int exports__compare(const char *path, struct error *err)
{
	struct texts list = {};
	int ret = path__read_list(path, &list) ? 0 : error__errno(err, "%s: %m", path);

	for (size_t at = 0; !ret && at < list.nr; at++) {
		const char *binary = list.v[at], *lost, *added;
		struct interface then = {}, now = {};

		take_group(&list, &at, &then.strong);
		take_group(&list, &at, &then.all);
		interface__read(&now, binary);
		lost = find_extra(&then.strong, &now.strong);
		added = find_extra(&now.strong, &then.all);
		if (lost || added)
			ret = error__set(err, -ECHILD,
					 "%s %s the symbol %s, unlike the plain build's", binary,
					 lost ? "does not export" : "exports", lost ?: added);
		interface__exit(&then);
		interface__exit(&now);
	}
	texts__exit(&list);
	return ret;
}

static int check_library(const char *library, const struct texts *binaries, struct error *err)
{
	struct strtab own = {};
	int ret = 0;

	list_exports(library, false, false, &own);
	vec__for_each(binaries, binary) {
		struct strtab others = {};

		if (strcmp(*binary, library))
			list_exports(*binary, false, true, &others);
		vec__for_each(&others.strings, name)
			if (!ret && strtab__find(&own, *name))
				ret = error__set(err, -EEXIST, "both %s and %s define %s",
						 basename(library), basename(*binary), *name);
		strtab__exit(&others);
	}
	strtab__exit(&own);
	return ret;
}

int exports__check_interposition(const struct snapshot *snapshot, const struct journal *calls,
				 struct error *err)
{
	struct texts binaries = {};
	bool has_library = false;
	size_t nr_own;
	int ret = 0;

	list_linked(calls, &binaries);
	nr_own = binaries.nr;
	vec__for_each(&snapshot->others, path)
		if (is_library(*path))
			texts__add_once(&binaries, "%s", *path);
	vec__for_each(&snapshot->paths, path)
		has_library |= is_library(*path);
	for (size_t i = 0; has_library && !ret && i < nr_own; i++)
		if (is_library(binaries.v[i]))
			ret = check_library(binaries.v[i], &binaries, err);
	texts__exit(&binaries);
	return has_library ?
		       ret :
		       error__set(err, -ENOENT, "the benchmark loads no library of the project's");
}
