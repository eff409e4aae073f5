/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_NAMES_H
#define AUTOFDO_UTIL_SYMBOL_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* This recognizes the variants that compilers make of one source function's assembler name. */

/*
 * Return the length of @name without the suffixes of clones and parts: .isra.0, .cold, .llvm.123.
 */
size_t name__source_length(const char *name);
/* Return whether @name has the clone's suffix @word, such as "part", with or without a number. */
bool name__has_suffix(const char *name, const char *word);
/*
 * Return whether @name is one of the functions that Clang splits off a coroutine, such as
 * "f.resume".
 */
bool name__is_coroutine_part(const char *name);
/* Return whether @name has Rust's legacy mangling, which is C++'s with a hash as the last part. */
bool name__is_legacy_rust(const char *name);
/* Return whether @a and @b are one C++ constructor or destructor, for complete and base objects. */
bool name__same_structor(const char *a, const char *b);
/*
 * Return the digit in the name of a constructor or destructor that tells its variants apart: 1 is
 * for a complete object, 2 for a base, and 4 is GCC's abstract one. NULL for any other name.
 */
char *name__structor_digit(char *name);
/* In place, turn GCC's abstract constructor or destructor (C4, D4) into the one it emits. */
void name__make_concrete(char *name);

#endif
