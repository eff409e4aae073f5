/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_INFER_CFG_H
#define AUTOFDO_UTIL_CONVERT_INFER_CFG_H

#include "util/convert/infer/noreturn.h"

/* This recovers a function's basic blocks, and the edges between them, from its machine code. */

/* Successors that are not the index of a block. */
#define CFG_NONE ((u32)-1)
#define CFG_OUTSIDE ((u32)-2) /* a return, or a jump to another function */
#define CFG_SWITCH ((u32)-3) /* an indirect jump: to any block that is a case, or outside */

struct cfg_insn {
	u64 addr;
	struct code_insn is;
	bool never_returns; /* It calls or jumps to a function such as abort(). */
	bool is_leader; /* It starts a basic block. */
	bool is_case; /* An indirect jump can go to it. */
};

/* A basic block. A call ends one only if it never returns. */
struct cfg_block {
	u32 first, nr; /* the index of its first instruction, and how many it has */
	u32 next, taken; /* where it falls through to, and where it jumps */
	bool is_case; /* An indirect jump can go to it. */
	bool is_orphan; /* It has no predecessor, like the landing pad of an exception. */
};

/* One function's control-flow graph. The first block is the entry. Start with zeros. */
struct cfg {
	VEC(struct cfg_insn) insns;
	VEC(struct cfg_block) blocks;
	bool has_switch;
};

/* Recover the graph of @function. Returns 0, or -EILSEQ if its code cannot be decoded. */
int cfg__build(struct cfg *cfg, const struct binary *binary, const struct elf_symbol *function,
	       struct noreturn *noreturn);
void cfg__exit(struct cfg *cfg);

/*
 * Search breadth first from the entry, without entering the block @avoided, which may be CFG_NONE.
 * Returns how many blocks were reached, and lists them in @order. For each block, @parents gets the
 * one from which it was reached, or CFG_NONE.
 */
u32 cfg__search(const struct cfg *cfg, u32 avoided, u32 *order, u32 *parents);
/* Whether the function can return without running the block @avoided. */
bool cfg__can_avoid(const struct cfg *cfg, u32 avoided);

static inline const struct cfg_insn *cfg__last(const struct cfg *cfg, const struct cfg_block *block)
{
	return &cfg->insns.v[block->first + block->nr - 1];
}

#endif
