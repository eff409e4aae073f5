/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_SPLIT_H
#define AUTOFDO_UTIL_SYMBOL_SPLIT_H

#include "util/symbol/binary.h"
#include "util/symbol/dwarf-file.h"

/*
 * This reads split DWARF. With -gsplit-dwarf, the binary has only a skeleton of each unit, and the
 * rest is in a .dwo or .dwp file.
 */

/* A binary's .dwp file, opened on first use. A zero-initialized one is empty. */
struct split_package {
	bool searched;
	struct elf_file *file;
	struct cursor index, sections[DWARF_SECTIONS];
};

/* A zero-initialized struct split_unit is empty. */
struct split_unit {
	struct elf_file *file; /* NULL if the unit is in the package */
	struct dwarf_file dwarf;
	Dwarf_Die die;
};

/* Open the unit that @skeleton, of @main, stands for. Call split_unit__exit() either way. */
int split_unit__open(struct split_unit *unit, struct split_package *package,
		     const struct binary *binary, const struct dwarf_file *main,
		     Dwarf_Die *skeleton, struct error *err);
void split_unit__exit(struct split_unit *unit);

#endif
