/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_INFER_NORETURN_H
#define AUTOFDO_UTIL_CONVERT_INFER_NORETURN_H

#include "util/base/hashmap.h"
#include "util/convert/count/code.h"

/*
 * This tells which calls never return, such as those of abort() or of a program's own die(). A
 * function of the binary is judged by its code. One that is called through the PLT or the GOT is
 * taken not to return if some function ends with a call of it.
 */
struct noreturn {
	const struct binary *binary;
	struct hashmap callees; /* The value is 1 if the callee at that address never returns. */
};

/* Borrows the loaded @binary. */
void noreturn__init(struct noreturn *noreturn, const struct binary *binary);
void noreturn__exit(struct noreturn *noreturn);
/* Whether @insn is a call, or a jump out of @function, to code that never returns. */
bool noreturn__leads_there(struct noreturn *noreturn, const struct elf_symbol *function,
			   const struct code_insn *insn);

#endif
