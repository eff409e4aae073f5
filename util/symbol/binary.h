/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_BINARY_H
#define AUTOFDO_UTIL_SYMBOL_BINARY_H

#include <gelf.h>
#include "util/base/strtab.h"
#include "util/symbol/build-id.h"
#include "util/symbol/patch-sites.h"

/*
 * This counts the units that were skipped because their .dwo files are missing. Zero-initialize it.
 */
struct lost_units {
	size_t nr;
	struct error first;
};

/*
 * An ELF executable, library, kernel image or module, with its separate debug file.
 *
 * An "address" is a link-time virtual address. A module (ET_REL) has none, so its code
 * sections are laid out from 0 as the kernel's loader does it: an address is then the
 * offset from the start of the module's mapping.
 *
 * Calls that take a const binary may run in several threads.
 */
struct binary {
	char *path; /* the file that was opened */
	struct build_id id;
	int machine; /* EM_* */
	int type; /* ET_EXEC, ET_DYN or ET_REL */

	/* If the caller sets this, a unit whose .dwo file is missing or stale counts as having no DWARF. */
	struct lost_units *lost_units;

	/* The rest is for util/symbol. */
	char *symfs, *symbols_dir, *origin;
	struct elf_file *file, *debug_file;
	bool loaded;
	VEC(struct binary_segment) segments;
	struct binary_sections {
		struct binary_section *v;
		size_t nr, cap;
	} sections, data; /* These are the code sections, and the other loaded ones. */
	VEC(struct elf_symbol) symbols;
	patch_site_list patch_sites;
	struct debuginfo *debuginfo;
};

/* A function in the symbol table. Aliases have one address; the best name comes first. */
struct elf_symbol {
	const char *name;
	u64 address, size;
	bool local;
	u32 index; /* This is its index in the ELF symbol table. */
	const char *file; /* For a local symbol, this is the name in its STT_FILE entry, or NULL. */
};

/* What a recording says of a binary, and where to look for it. */
struct binary_query {
	const char *path; /* as recorded; may be NULL if @id is given */
	const struct build_id *id; /* as recorded; may be NULL or empty */
	const char *symfs; /* the root of the recorded machine's files, or NULL */
	const char *symbols; /* a folder of symbols, as locate.h describes it, or NULL */
};

/* Open the file that the user named. @symfs, which may be NULL, is searched for its debug file. */
int binary__open(const char *path, const char *symfs, struct binary **out, struct error *err);
/* Before binary__load(), name a folder of symbols to look in first. @symbols may be NULL. */
void binary__use_symbols(struct binary *binary, const char *symbols);

/*
 * Find a recorded binary: at its path, in the current folder, in the folder of symbols, in perf's
 * build-id cache, among installed debug files, and by debuginfod where the user has set that up. With
 * an id, only a file with that id will do: -ESTALE means that the file at the path has
 * been rebuilt, -ENOENT that there is none. Without one, the caller warns.
 */
int binary__find(const struct binary_query *query, struct binary **out, struct error *err);
void binary__close(struct binary *binary);

/*
 * Look for the debug file, if the binary needs one, and read the symbols. Call it before
 * the symbol and code look-ups below; it costs nothing the second time. A binary with
 * neither symbols nor debug information loads too.
 */
void binary__load(struct binary *binary);
/* The same with no search for a debug file, which may ask a debuginfod server. */
void binary__load_as_found(struct binary *binary);
/*
 * After binary__load(), return whether there is DWARF. If not, @err, which may be NULL, says to add
 * -g.
 */
bool binary__has_debuginfo(const struct binary *binary, struct error *err);
/*
 * After binary__load(), return the file that has the section @name, or NULL. Some tools leave
 * a section such as the pseudo probes in the binary, and others move it to the debug file.
 */
struct elf_file *binary__file_with(const struct binary *binary, const char *name);

/* The address of the code at @offset in the file; false if no executable segment maps it. */
bool binary__offset_to_address(const struct binary *binary, u64 offset, u64 *address);
/* The extent of the executable segments. */
void binary__code_extent(const struct binary *binary, u64 *start, u64 *end);
/*
 * Return the code at @address and the *@size bytes left in its section; NULL if the file has none.
 */
const u8 *binary__code(const struct binary *binary, u64 address, size_t *size);
/* The same for the bytes of any loaded section, such as a jump table's; not in a module. */
const u8 *binary__data(const struct binary *binary, u64 address, size_t *size);

/* Return the function that holds @address, or NULL. ->symbols lists them all, by address. */
const struct elf_symbol *binary__symbol_at(const struct binary *binary, u64 address);
/* Add the names of the functions to @names, without the suffixes of clones. */
void binary__list_names(const struct binary *binary, struct strtab *names);
/* The address of any symbol, such as "_text", by a linear search. */
bool binary__lookup(const struct binary *binary, const char *name, u64 *address);

/* The rest is for util/symbol. */

struct binary_segment {
	u64 address, offset, size;
};

struct binary_section {
	u64 address, size;
	const u8 *data; /* NULL in a debug file */
};

const struct binary_section *binary__section_at(const struct binary *binary, u64 address);

#endif
