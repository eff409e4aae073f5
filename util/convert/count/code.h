/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_COUNT_CODE_H
#define AUTOFDO_UTIL_CONVERT_COUNT_CODE_H

#include "arch/arch.h"
#include "arch/code.h"
#include "util/symbol/binary.h"

/* This decodes a binary's instructions, with the hooks of its processor family. */

/* Whether the loaded @binary has code at @addr, of a family that we can decode. */
static inline bool code__readable(const struct binary *binary, u64 addr)
{
	const struct arch_code_ops *ops = arch__by_elf_machine(binary->machine)->code;
	size_t size;

	return ops && ops->decode && binary__code(binary, addr, &size);
}

/* Decode the instruction that the file has at @addr. Returns false if there is none that we can. */
static inline bool code__decode_file(const struct binary *binary, u64 addr, struct code_insn *insn)
{
	const struct arch_code_ops *ops = arch__by_elf_machine(binary->machine)->code;
	size_t size;
	const u8 *code = binary__code(binary, addr, &size);

	return ops && ops->decode && code && ops->decode(code, size, addr, insn);
}

/* If Linux rewrites @insn, which the file has at @addr, turn it into what may run there. */
void code__apply_patches(const struct binary *binary, u64 addr, struct code_insn *insn);

/* As code__decode_file(), but for the instruction that runs at @addr. */
static inline bool code__decode(const struct binary *binary, u64 addr, struct code_insn *insn)
{
	if (!code__decode_file(binary, addr, insn))
		return false;
	if (binary->patch_sites.nr)
		code__apply_patches(binary, addr, insn);
	return true;
}

#endif
