/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_SPLIT_H
#define AUTOFDO_UTIL_SYMBOL_SPLIT_H

#include "util/symbol/binary.h"
#include "util/symbol/dwarf-file.h"

/* -gsplit-dwarf: the binary has only a skeleton of each unit; the rest is in a .dwo or .dwp. */

/* A binary's .dwp file, opened on first use. Zeroed is empty. */
struct split_package {
	bool searched;
	struct elf_file *file;
	struct cursor index, sections[DWARF_SECTIONS];
};

/* Zeroed is empty. */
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
