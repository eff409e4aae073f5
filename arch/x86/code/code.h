/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_X86_CODE_CODE_H
#define AUTOFDO_ARCH_X86_CODE_CODE_H

#include "arch/code.h"

/* This is the ->decode() hook of a build that has Zydis. */
bool x86__decode(const u8 *code, size_t size, u64 addr, struct code_insn *insn);

#endif
