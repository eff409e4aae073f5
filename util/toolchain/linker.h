/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_LINKER_H
#define AUTOFDO_UTIL_TOOLCHAIN_LINKER_H

#include "util/toolchain/call.h"

/* This is the table of the linkers that can order functions, and of how each is told to. */

enum linker {
	LINKER_LD,
	LINKER_GOLD,
	LINKER_LLD,
	LINKER_OTHER,
};

/* The part of a function that a compiler splits off has this after its name. */
#define COLD_SUFFIX ".cold"

struct elf_file;

/*
 * Ask the linker that the compiler @program would run for @call. @work is a scratch folder. Without
 * a @program, go by the call's options, and take GNU ld for the default.
 */
enum linker linker__identify(const struct call *call, const char *program, const char *work);
/* Have them build @output, with @flags, from a tiny source that exports nothing. False if that fails. */
bool linker__build_stub(const struct call *call, const char *program, const struct texts *flags,
			const char *output);
/* Whether that compiler and linker can link with @flags. */
bool linker__accepts(const struct call *call, const char *program, const struct texts *flags,
		     const char *work);
/* Whether they do LTO with @flags. Some linkers accept fat objects, but take their machine code. */
bool linker__does_lto(const struct call *call, const char *program, const struct texts *flags,
		      const char *work);
/*
 * Take LLVM's options out of @flags, unless the linker is seen to accept them. An lld that is older than
 * Clang lacks some, and still serves a project without LTO.
 */
void linker__drop_refused_options(const struct call *call, const char *program, struct texts *flags,
				  const char *work);
/* The option that selects the linker which made @file, or NULL for GNU ld. */
const char *linker__choice_for(struct elf_file *file);

/* Whether the function @name can stand in an ordering file, which has no way to escape anything. */
bool linker__can_name(const char *name);
/* Write the file that makes @linker put the functions in the order of @names. */
int linker__write_order(enum linker linker, const struct texts *names, const char *path,
			struct error *err);
/* Append the compiler's options that give that file to @linker. */
void linker__add_options(enum linker linker, const char *path, struct texts *flags);
/* The same, after those that choose @linker and give each function a section. */
void linker__add_flags(enum linker linker, const char *path, struct texts *flags);

#endif
