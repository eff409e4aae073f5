/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_X86_MODEL_MODEL_H
#define AUTOFDO_ARCH_X86_MODEL_MODEL_H

#include <Zydis/Zydis.h>
#include "arch/model.h"
#include "arch/x86/model/core.h"
#include "util/base/hashmap.h"
#include "util/base/vec.h"

#define FLAGS_ARITHMETIC 0x8d5
#define FLAG_ZERO 0x40

/* What runs start from. */
struct start {
	pid_t tid;
	u64 regs[NR_GPRS], ip, flags;
	bool usual_rounding;
	bool complete; /* the two below are known */
	u64 thread_pointer;
	struct xstate xstate;
};

struct model {
	struct start start;
	struct core *core;
	ZydisDecoder decoder;

	u8 *code, *code_next, *code_end; /* the runtime, then translations */
	struct hashmap blocks; /* (code version, address) -> translation */
	VEC(struct model_branch) edges; /* ->to is 0 for an indirect branch */
	u64 code_version; /* that of core->jumps */

	struct model_run *run;
	u64 work_left; /* in bytes of code */
};

struct insn {
	u64 addr;
	u8 bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* What an instruction that the host may run uses. */
struct usage {
	const ZydisDecodedOperand *memory; /* or NULL */
	unsigned int gprs; /* a bit for each that is an operand */
	u8 needs[24], defines[64]; /* enum piece */
	unsigned int nr_needs, nr_defines;
};

/* Decode the run's code at @insn->addr; if that fails, *@why says why. */
bool x86_insn__decode(struct insn *insn, struct model *model, enum model_end *why);
/* The number of a general register of any width, or -1. */
int x86_gpr(ZydisRegister reg);
/* Whether a CPU might read @insn otherwise than the decoder has. */
bool x86_insn__is_doubtful(const struct insn *insn);
/* False unless @insn only computes, on registers and at most one explicit memory operand. */
bool x86_insn__usage(const struct insn *insn, struct usage *usage);

/* A call of HELPER_LINK, with its argument. */
#define LINK_SIZE 10
/* Translate the block at @addr to ->code_next, and return it; NULL if there is no room. */
u8 *x86_model__translate(struct model *model, u64 addr);
/* Turn the call of HELPER_LINK at @site into a jump to @block. */
void x86_model__link(u8 *site, const u8 *block);

/* The memory's ->data(), kept in step with the core. On NULL the run's ->end is set. */
void *x86_model__access(struct model *model, u64 addr, size_t size, bool write);
/* Charge @work to the run; if that is too much, set its ->end and return false. */
bool x86_model__spend(struct model *model, u64 work);
/* Carry out a string instruction on the core's frame; false if that ends the run. */
bool x86_model__string(struct model *model, unsigned int kind);

/* Map the model's ->core and ->code, and catch the faults of that code. */
int x86_host__init(struct model *model, struct error *err);
void x86_host__exit(struct model *model);
/* Run from the core's frame until the next request. */
void x86_host__resume(struct model *model);
/* Where translations may start. */
u8 *x86_host__first_block(const struct model *model);

extern const struct arch_model_ops x86_model_ops;
#define X86_SAMPLE_REGS 0xff03ffULL /* all but the segment registers */
bool x86_thread__load_sample(struct model *model, pid_t tid, const u64 *regs, bool usual_rounding);
bool x86_thread__load_stopped(struct model *model, pid_t tid, bool *usual_rounding);
void x86_thread__restart_call(pid_t tid);
/* The base of %fs, found without a stop, or 0. */
u64 x86_thread__pointer(struct model *model);

#endif
