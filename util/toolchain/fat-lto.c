// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/path.h"
#include "util/base/words.h"
#include "util/symbol/elf-file.h"
#include "util/toolchain/fat-lto.h"

/* These have one length, so that no offset in an object or an archive changes. */
#define TRUE_PREFIX ".gnu.lto_"
#define HIDDEN_PREFIX ".off.lto_"
#define INPUT_MAX_BYTES (4ULL << 30)

struct renaming {
	const char *from, *to;
	bool spares_weak; /* An object that exports a weak symbol stays as it is. */
};

/* Inline functions and templates do not count. They are in groups, and all their copies are alike. */
static bool is_weak_export(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr section;

	return GELF_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx != SHN_UNDEF &&
	       GELF_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT &&
	       gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
	       !(section.sh_flags & SHF_GROUP);
}

static bool has_weak_export(Elf *elf)
{
	GElf_Shdr table;
	GElf_Sym symbol;

	elf__for_each_symbol(elf, SHT_SYMTAB, &table, &symbol)
		if (is_weak_export(elf, &symbol))
			return true;
	return false;
}

/* Rename the sections of @elf, which is an object or an archive in memory. Returns how many. */
static size_t rename_sections(Elf *elf, const struct renaming *renaming)
{
	const char *from = renaming->from, *to = renaming->to;
	Elf_Cmd next = ELF_C_READ_MMAP;
	size_t nr = 0, index, size;
	GElf_Shdr names;
	Elf *member;
	char *at;

	while (elf_kind(elf) == ELF_K_AR && (member = elf_begin(-1, next, elf))) {
		nr += rename_sections(member, renaming);
		next = elf_next(member);
		elf_end(member);
	}
	at = elf_rawfile(elf, &size);
	if (elf_kind(elf) != ELF_K_ELF || elf_getshdrstrndx(elf, &index) ||
	    !gelf_getshdr(elf_getscn(elf, index), &names) || names.sh_offset > size ||
	    names.sh_size > size - names.sh_offset ||
	    (renaming->spares_weak && has_weak_export(elf)))
		return nr;
	at += names.sh_offset;
	for (char *end = at + names.sh_size; (at = memmem(at, end - at, from, strlen(from))); nr++)
		at = mempcpy(at, to, strlen(to));
	return nr;
}

/* Write the file at @path to @copy with its sections renamed, if it has any to rename. */
static int copy_renamed(const char *path, const char *copy, const struct renaming *renaming,
			struct error *err)
{
	struct path folder = path__format("%s", copy);
	struct output out;
	bool has_any;
	size_t size;
	char *data;
	Elf *elf;
	int ret = file__read(path, INPUT_MAX_BYTES, &data, &size, err);

	if (ret)
		return ret;
	elf_version(EV_CURRENT);
	elf = elf_memory(data, size);
	has_any = rename_sections(elf, renaming);
	elf_end(elf);
	if (has_any && *copy == '/') {
		path__go_up(&folder);
		ret = path__make_folder(folder.str, err);
	}
	if (has_any && !ret && !(ret = output__open(&out, copy, err))) {
		fwrite(data, 1, size, out.fp);
		ret = output__commit(&out, err);
	}
	free(data);
	return ret;
}

int fat_lto__hide(const struct call *call, struct error *err)
{
	const struct renaming hiding = { TRUE_PREFIX, .to = HIDDEN_PREFIX };
	int ret = 0;

	vec__for_each(&call->sources, source) {
		struct path object = call__object(call, *source);

		/* The file is replaced, as a compiler cache may hold a hard link to it. */
		if (!ret && path__exists(object.str))
			ret = copy_renamed(object.str, object.str, &hiding, err);
	}
	return ret;
}

/* The copy in @folder of the file or folder at @path. It is empty if there is none. */
static struct path find_copy(const char *folder, const char *path)
{
	struct path real, copy = {};

	if (realpath(path, real.str))
		copy = path__format("%s%s", folder, real.str);
	return path__exists(copy.str) ? copy : (struct path){};
}

static void name_copies(const struct texts *given, const char *folder, struct texts *words)
{
	for (size_t i = 0; i < given->nr; i++) {
		const char *word = given->v[i], *value = NULL;
		struct path copy = {};

		if ((driver_option__find(word)->sets & OPTION_TAKES_VALUE) && i + 1 < given->nr)
			value = given->v[++i];
		if (*word != '-') {
			copy = find_copy(folder, word);
			texts__add(words, "%s", *copy.str ? copy.str : word);
			continue;
		}
		if (strstarts(word, "-L"))
			copy = find_copy(folder, value ?: word + strlen("-L"));
		/* The folder of copies goes before the original, which may have further libraries. */
		if (*copy.str)
			texts__add(words, "-L%s", copy.str);
		words__add(words, WORDS(word, value));
	}
}

int fat_lto__reveal(struct texts *argv, const struct texts *inputs, bool is_shared,
		    const char *folder, struct error *err)
{
	const struct renaming revealing = { HIDDEN_PREFIX, TRUE_PREFIX, .spares_weak = is_shared };
	struct texts words = {};
	struct call given = {};
	int ret = path__make_folder(folder, err);

	vec__for_each(inputs, input)
		if (!ret)
			ret = copy_renamed(*input, path__format("%s%s", folder, *input).str,
					   &revealing, err);
	if (!ret)
		ret = call__expand(&given, COMPILER_GCC, (const char **)words__argv(argv) + 1, err);
	if (!ret) {
		name_copies(&given.words, folder, &words);
		while (argv->nr > 1)
			free(argv->v[--argv->nr]);
		ret = call__pass_words(&given, &words, path__format("%s/arguments", folder).str,
				       argv, err);
	}
	texts__exit(&words);
	call__exit(&given);
	return ret;
}
