/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_MODULE_H
#define AUTOFDO_UTIL_SYMBOL_MODULE_H

#include "util/symbol/elf-file.h"

/* Kernel modules, which are relocatable files: their sections have no addresses yet. */

/*
 * The address of each section of @elf, by index, for the caller to free; NULL when out of
 * memory. The code that stays loaded is laid out from 0, in order; the rest follows it.
 */
u64 *module__layout(Elf *elf, size_t *nr);

/* Make elf_file__read() give debug sections that are relocated for that layout. */
int module__relocate(struct elf_file *file, struct error *err);

#endif
