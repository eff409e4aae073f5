/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_MODULE_H
#define AUTOFDO_UTIL_SYMBOL_MODULE_H

#include "util/symbol/elf-file.h"

/* This gives addresses to the sections of kernel modules, which are relocatable files. */

/* Return whether the section is code that stays loaded after the module has started. */
bool module__is_resident_code(Elf *elf, const GElf_Shdr *shdr);

/*
 * Return the address of each section of @elf, by index, in an array that the caller frees. The code
 * that stays loaded is laid out from 0, in order, and the rest follows it.
 */
u64 *module__layout(Elf *elf, size_t *nr);

/* Make elf_file__read() give debug sections that are relocated for that layout. */
int module__relocate(struct elf_file *file, struct error *err);

#endif
