/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_LOCATE_H
#define AUTOFDO_UTIL_SYMBOL_LOCATE_H

#include "util/base/texts.h"
#include "util/symbol/binary.h"
#include "util/symbol/elf-file.h"

/*
 * This searches for binaries and their debug information. The calls that return a file return NULL
 * if there is none.
 */

/* See binary__find(). */
int locate__binary(const struct binary_query *query, struct elf_file **out, struct error *err);
/* A binary with DWARF of its own gets a debug file only from its folder of symbols. */
struct elf_file *locate__debug_file(const struct binary *binary);
/* Return the file named @name that dwz moved shared parts of @debug to. @id may be empty. */
struct elf_file *locate__shared_dwarf(const struct binary *binary, const struct elf_file *debug,
				      const char *name, const struct build_id *id);
/* Return the .dwo file @name, which was compiled in @folder; with NULL for both, the .dwp file. */
struct elf_file *locate__split_dwarf(const struct binary *binary, const char *folder,
				     const char *name);

/*
 * A folder of symbols holds files by build id, as .build-id/xx/yyyy.debug, where gdb and debuginfod
 * look too. Each is a separate debug file or a whole unstripped binary. @symbols may be NULL in
 * the first two of these calls.
 */

/* Fail unless @symbols is a folder. */
int locate__check_symbols(const char *symbols, struct error *err);
struct elf_file *locate__in_symbols(const char *symbols, const struct build_id *id);
/* Append the paths of all its files. */
void locate__list_symbols(const char *symbols, struct texts *paths);
/* Say in @err that @symbols lacks the binary @path, whose @id may be NULL. Returns -ENOENT. */
int locate__not_in_symbols(const char *path, const struct build_id *id, const char *symbols,
			   struct error *err);

/* Get an executable or its debug file from debuginfod. Return a path to free, or NULL. */
char *locate__fetch(const struct build_id *id, bool debug_file);
/* From now on, call @fetch in its place. This is for a process that may not use the network. */
void locate__delegate(char *(*fetch)(const struct build_id *id, bool debug_file));

#endif
