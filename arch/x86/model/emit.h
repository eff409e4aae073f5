/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_X86_MODEL_EMIT_H
#define AUTOFDO_ARCH_X86_MODEL_EMIT_H

/* The building blocks of translated code: moves, calls of helpers, and the checks of unknown values. */

#include "arch/x86/model/model.h"

#define BLOCK_BYTES (BLOCK_INSNS * 768)

enum {
	OP_STORE = 0x89,
	OP_LOAD = 0x8b,
	OP_LEA = 0x8d
};

struct block {
	struct model *model;
	struct model_module module;
	/* Built apart and copied: each store near running code would flush the CPU's pipeline. */
	u8 bytes[BLOCK_BYTES];
	size_t size;
	struct regmask known; /* the registers that cannot be unknown at this point */
	u64 addr; /* of the instruction that is being translated */
	/* The ends of the calls of memory helpers since the flags were last read. */
	u16 flag_savers[2 * BLOCK_INSNS];
	size_t nr_flag_savers;
	struct block_cost cost;
	struct masked_bytes loaded, loading; /* by the instruction before, and by this one */
};

static inline u8 modrm(int mod, int reg, int rm)
{
	return mod << 6 | (reg & 7) << 3 | (rm & 7);
}

#define EMIT(b, ...) \
	emit__bytes(b, (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

void emit__bytes(struct block *b, const void *bytes, size_t size);
void emit__u32(struct block *b, u32 value);
/* The only registers that we borrow are among the first eight. */
void emit__borrow(struct block *b, int reg);
void emit__give_back(struct block *b, int reg);
void emit__constant(struct block *b, int reg, u64 value);
/* Load @addr, which moves with the block's module, with @pushed words on our stack. */
void emit__address(struct block *b, int reg, u64 addr, int pushed);
/* Load or store @reg at @member of the core, with @pushed words on our stack. */
void emit__core(struct block *b, u8 op, int reg, int member, int pushed);
/* Load or store @reg where @pointer points. */
void emit__indirect(struct block *b, u8 op, int reg, int pointer);
void emit__call(struct block *b, int helper);
void emit__call_with(struct block *b, int helper, u32 argument);
/* Call a helper that works on %rsi, for @reg. */
void emit__call_on(struct block *b, int helper, int reg);
/* No register may be borrowed here. In a fast block, the instruction must not have begun either. */
void emit__requirement(struct block *b, int kind, struct regmask regs);
/* @others is as in struct regmask. */
void emit__require(struct block *b, u64 others);
void emit__require_address(struct block *b, const ZydisDecodedOperand *op);
/* Pass the marks on. @pointer is the only borrowed register, and has the memory operand; or is -1. */
void emit__flow(struct block *b, struct flow flow, int pointer);
/* For a load or a store, by @access, of a whole word between @others and *@pointer. */
void emit__word_flow(struct block *b, int access, u64 others, int pointer);
/* Require the word that emit__word_flow() has loaded as REGS_TEMPORARY. */
void emit__require_loaded(struct block *b);
void emit__known(struct block *b, u64 others);

#endif
