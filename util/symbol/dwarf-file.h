/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_DWARF_FILE_H
#define AUTOFDO_UTIL_SYMBOL_DWARF_FILE_H

#include <elfutils/libdw.h>
#include "util/symbol/elf-file.h"

/*
 * This gives libdw only the sections that a profile needs. Left to itself it decompresses them all,
 * one by one, searches for other files by rules of its own, and cannot read .dwp files before
 * release 0.191.
 */

enum dwarf_section {
	DWARF_INFO,
	DWARF_ABBREV,
	DWARF_STR,
	DWARF_STR_OFFSETS,
	DWARF_RNGLISTS,
	DWARF_RANGES,
	DWARF_ADDR,
	DWARF_LINE,
	DWARF_LINE_STR,
	DWARF_SECTIONS,
};

/* A zero-initialized struct dwarf_file is empty. */
struct dwarf_file {
	struct cursor sections[DWARF_SECTIONS];
	Dwarf *dwarf;
	Elf *image;
	struct skeleton *skeleton; /* the bytes of @image */
};

/* Fill @sections from @file, which must outlive them; if @split, from its ".dwo" sections. */
int dwarf_file__read_sections(struct cursor sections[DWARF_SECTIONS], struct elf_file *file,
			      bool split, struct error *err);
/* Start libdw on ->sections, which came from @file. */
int dwarf_file__begin(struct dwarf_file *dwarf, const struct elf_file *file, struct error *err);
void dwarf_file__exit(struct dwarf_file *dwarf);

/* Call @visit with the top entry of each unit in the ELF file @path, which may have no DWARF. */
int dwarf_file__for_each_unit(const char *path, void (*visit)(Dwarf_Die *unit, void *ctx),
			      void *ctx, struct error *err);

/* These return an attribute of @die itself, or 0 or NULL if it has none. */
u64 die__number(Dwarf_Die *die, unsigned int attribute);
const char *die__string(Dwarf_Die *die, unsigned int attribute);

#endif
