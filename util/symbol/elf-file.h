/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_ELF_FILE_H
#define AUTOFDO_UTIL_SYMBOL_ELF_FILE_H

#include <gelf.h>
#include "util/base/cursor.h"
#include "util/base/vec.h"
#include "util/symbol/build-id.h"

/* This opens an ELF file that cannot be trusted, and reads its sections. */

/* A compressed section may not grow past this. */
#define ELF_MAX_SECTION (16ULL << 30)

/* One mapped ELF file. It holds no descriptor. */
struct elf_file {
	char *path;
	Elf *elf;
	GElf_Ehdr header;
	struct build_id id;
	VEC(void *) buffers; /* decompressed sections */
	struct Dwfl *relocator; /* see module__relocate() */
	Elf *relocated;
};

int elf_file__open(const char *path, struct elf_file **out, struct error *err);
void elf_file__close(struct elf_file *file);

/* Declares @scn and fills *@shdr for each section in turn. */
#define elf__for_each_section(elf, scn, shdr)                                       \
	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn && gelf_getshdr(scn, shdr); \
	     scn = elf_nextscn(elf, scn))

/* Fills *@sym for each symbol in the tables of that section @type, and *@shdr with its table's header. */
#define elf__for_each_symbol(elf, type, shdr, sym)                                   \
	elf__for_each_section(elf, table__, shdr)                                    \
		for (int i__ = 0; (shdr)->sh_type == (type) &&                       \
				  gelf_getsym(elf_getdata(table__, NULL), i__, sym); \
		     i__++)

/* "" if the name cannot be read. */
const char *elf__section_name(Elf *elf, const GElf_Shdr *shdr);
bool elf_file__has_section(const struct elf_file *file, const char *name);
/* Every dynamic section has DT_NULL, which ends it. */
bool elf_file__has_dynamic_tag(const struct elf_file *file, s64 tag);
bool elf_file__has_dwarf(const struct elf_file *file);
/* A separate debug file lists the code sections, but lacks their contents. */
bool elf_file__has_code(const struct elf_file *file);

/*
 * Point @out at the contents of the @nr sections in @names, decompressed, which last as long
 * as @file. A missing section, and a NULL name, give an empty cursor.
 */
int elf_file__read(struct elf_file *file, const char *const *names, struct cursor *out, size_t nr,
		   struct error *err);

#endif
