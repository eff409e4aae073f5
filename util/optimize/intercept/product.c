// SPDX-License-Identifier: GPL-2.0
#include <ar.h>
#include <elf.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include "util/optimize/intercept/product.h"

#define BITCODE_MAGIC "BC\xc0\xde"
/* Compilers put the symbol that names the source among the first few. */
#define FIRST_SYMBOLS 8

bool has_suffix(const char *path, const char *suffixes)
{
	const char *dot = strrchr(path, '.');
	size_t length = dot ? strlen(dot + 1) : 0;

	for (const char *at = suffixes; length && (at = strstr(at + 1, dot + 1));)
		if (at[-1] == ':' && at[length] == ':')
			return true;
	return false;
}

static bool read_section(int fd, off_t offset, const Elf64_Ehdr *header, size_t index,
			 Elf64_Shdr *section)
{
	return pread(fd, section, sizeof(*section),
		     offset + header->e_shoff + index * sizeof(*section)) == sizeof(*section);
}

static void read_source_name(int fd, off_t offset, const Elf64_Ehdr *header, char *source)
{
	Elf64_Sym symbols[FIRST_SYMBOLS] = {};
	Elf64_Shdr table = {}, names;
	size_t index = header->e_shnum;

	/* With more sections than the header can count, the first section has the number. */
	if (!index && read_section(fd, offset, header, 0, &table))
		index = table.sh_size;
	/* The table of symbols is among the last sections. */
	while (table.sh_type != SHT_SYMTAB)
		if (!index || !read_section(fd, offset, header, --index, &table))
			return;
	if (!read_section(fd, offset, header, table.sh_link, &names) ||
	    pread(fd, symbols, table.sh_size < sizeof(symbols) ? table.sh_size : sizeof(symbols),
		  offset + table.sh_offset) < 0)
		return;
	for (int i = 0; i < FIRST_SYMBOLS; i++) {
		char path[PATH_MAX] = "";

		if (ELF64_ST_TYPE(symbols[i].st_info) != STT_FILE)
			continue;
		if (pread(fd, path, sizeof(path) - 1,
			  offset + names.sh_offset + symbols[i].st_name) > 0 &&
		    is_source_name(path) && strlen(basename(path)) <= NAME_MAX)
			stpcpy(source, basename(path));
		return;
	}
}

enum product_kind product__identify(int fd, off_t offset, const char *path, char *source)
{
	Elf64_Ehdr header = {};

	*source = '\0';
	if (has_suffix(path, ":gch:pch:"))
		return PRODUCT_PRECOMPILED_HEADER;
	if (pread(fd, &header, sizeof(header), offset) < SARMAG)
		return PRODUCT_NONE;
	if (!memcmp(&header, ARMAG, SARMAG))
		return PRODUCT_ARCHIVE;
	if (!memcmp(&header, BITCODE_MAGIC, strlen(BITCODE_MAGIC)) || has_suffix(path, ":lo:pcm:"))
		return PRODUCT_OPAQUE_OBJECT;
	if (memcmp(&header, ELFMAG, SELFMAG) != 0)
		return PRODUCT_NONE;
	if (header.e_type != ET_REL)
		return PRODUCT_PROGRAM;
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return PRODUCT_OPAQUE_OBJECT;
	read_source_name(fd, offset, &header, source);
	return PRODUCT_OBJECT;
}
