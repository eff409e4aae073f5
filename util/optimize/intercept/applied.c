// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include "util/base/words.h"
#include "util/optimize/intercept/applied.h"
#include "util/symbol/elf-file.h"

/* A function is hot to any compiler if one of its own lines, and its entry, have these shares. */
#define LINE_SHARE 0.1
#define ENTRY_SHARE 0.01

/* The hottest functions of one profile. They are read when a call needs them. */
struct hottest {
	bool is_read;
	struct strtab names;
};

/* Clang's suffix for a static function is the part of its name that can differ between folders. */
static size_t plain_length(const char *name)
{
	return (strstr(name, PROFILE_UNIQUE_SUFFIX) ?: strchr(name, '\0')) - name;
}

static u64 profile_func__hottest_line(const struct profile_func *func)
{
	u64 most = 0;

	vec__for_each(&func->lines, line)
		most = (*line)->count > most ? (*line)->count : most;
	return most;
}

static void hottest__read(struct hottest *hottest, const char *path)
{
	struct profile profile = {};
	enum profile_format format;
	u64 most = 0;

	hottest->is_read = true;
	if (profile__read(&profile, path, &format, NULL))
		return;
	profile__for_each_func(&profile, func)
		if (profile_func__hottest_line(func) > most)
			most = profile_func__hottest_line(func);
	vec__for_each(&profile.funcs, each) {
		const struct profile_func *func = *each;

		if (func->head > ENTRY_SHARE * most &&
		    profile_func__hottest_line(func) > LINE_SHARE * most)
			strtab__intern_len(&hottest->names, func->name->text,
					   plain_length(func->name->text));
	}
	profile__exit(&profile);
}

static bool hottest__has(const struct hottest *hottest, const char *name)
{
	char *plain = xstrndup(name, plain_length(name));
	bool has = strtab__find(&hottest->names, plain);

	free(plain);
	return has;
}

/* A static function counts only with Clang's suffix, as another file may have one of its name. */
static bool defines_hot_function(Elf *elf, Elf_Scn *table, const GElf_Shdr *header,
				 const struct hottest *hottest)
{
	GElf_Shdr section;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(elf_getdata(table, NULL), i, &symbol); i++) {
		const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);

		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !name ||
		    (GELF_ST_BIND(symbol.st_info) != STB_GLOBAL && !name[plain_length(name)]) ||
		    !symbol.st_shndx || !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section))
			continue;
		/* GCC puts main(), constructors and destructors in these sections however hot they are. */
		if (word__matches(elf__section_name(elf, &section),
				  WORDS(".text.startup*", ".text.exit*")))
			continue;
		if (strstarts(elf__section_name(elf, &section), ".text") &&
		    hottest__has(hottest, name))
			return true;
	}
	return false;
}

static bool lacks_counts(const char *object, const struct hottest *hottest)
{
	bool has_hot_section = false, has_hot_function = false;
	struct elf_file *file;
	GElf_Shdr header;

	if (!hottest->names.strings.nr || elf_file__open(object, &file, NULL))
		return false;
	elf__for_each_section(file->elf, section, &header) {
		has_hot_section |= strstarts(elf__section_name(file->elf, &header), ".text.hot");
		if (header.sh_type == SHT_SYMTAB)
			has_hot_function = defines_hot_function(file->elf, section, &header,
								hottest);
	}
	elf_file__close(file);
	return has_hot_function && !has_hot_section;
}

/* GCC sorts functions into sections only from -O2 on, and no compiler does under these options. */
static bool journal_entry__sorts_functions(const struct journal_entry *call)
{
	bool sorts = false;

	vec__for_each(&call->command, word) {
		if (word__matches(*word, WORDS("@*", "-fno-reorder-functions", "-flto*",
					       "-fbasic-block-sections=*", "-*section-prefix*")))
			return false;
		if (strstarts(*word, "-O"))
			sorts = word__matches(*word, WORDS("-O[2-9]", "-Ofast"));
	}
	return sorts;
}

void journal__check_applied(struct journal *calls, const char *result_folder, const char *root)
{
	struct hottest hottest[RESULT_MAX_PROFILES] = {};
	struct result result = {};
	bool is_read = calls->nr && !result__read(&result, result_folder, NULL);

	vec__for_each(calls, call) {
		const struct result_entry *entry;
		size_t index;

		if (!is_read || call->outcome != RESOLVED_PROFILED || call->sources.nr != 1 ||
		    !journal_entry__sorts_functions(call))
			continue;
		entry = result__find_source(&result, call->sources.v[0], root);
		/* In a sum of profiles, what is hot in one of them need not be. */
		if (!entry || __builtin_popcountll(entry->profiles) != 1)
			continue;
		index = __builtin_ctzll(entry->profiles);
		if (!hottest[index].is_read)
			hottest__read(
				&hottest[index],
				result__path(result_folder, result.profiles.v[index].name).str);
		if (lacks_counts(call->output.v[0], &hottest[index]))
			call->outcome = RESOLVED_NOT_APPLIED;
	}
	for (size_t i = 0; i < RESULT_MAX_PROFILES; i++)
		strtab__exit(&hottest[i].names);
	result__exit(&result);
}
