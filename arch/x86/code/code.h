/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_X86_CODE_CODE_H
#define AUTOFDO_ARCH_X86_CODE_CODE_H

#include "arch/code.h"

/* arch_code_ops.decode, where Zydis is built in. */
bool x86__decode(const u8 *code, size_t size, u64 addr, struct code_insn *insn);

#endif
