/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_X86_MODEL_MODEL_H
#define AUTOFDO_ARCH_X86_MODEL_MODEL_H

#include <Zydis/Zydis.h>
#include "arch/model.h"
#include "arch/x86/model/core.h"
#include "arch/x86/model/cost.h"
#include "util/base/vec.h"

#define FLAG_ZERO 0x40

/* What runs start from. */
struct start {
	u64 robust_list;
	u64 regs[NR_GPRS], ip, flags;
	struct regmask unknown;
	bool complete; /* it comes from a stop, which gives the two members below too */
	u64 thread_pointer;
	struct xstate xstate;
};

/* A branch in translated code. */
struct edge {
	u64 from,
		to; /* These are offsets from the base of ->module. ->to is 0 if it is indirect. */
	/* Where the straight code before it began when it was last taken, and that code's cost. */
	u64 start;
	u32 cycles;
	u32 module;
};

/* A gather or a scatter, which C carries out lane by lane. */
struct gather {
	s32 displacement;
	s8 base; /* a general register, or -1 */
	u8 scale, lanes;
	u8 index, index_size; /* a vector register, and the bytes in each of its lanes */
	u8 data, data_size;
	u8 mask; /* a vector register or, if @evex, a mask register */
	bool evex, scatters;
};

struct model {
	struct start start;
	struct core *core;
	ZydisDecoder decoder;

	struct model_cache *cache; /* holds the runtime, and then the translations */
	VEC(struct edge) edges;
	VEC(struct gather) gathers;
	struct costs costs;
	u64 code_version; /* that of core->jumps */
	u64 module_keys[MODEL_MODULES]; /* These go with core->bases. */

	struct model_run *run;
	/*
	 * Each block has two translations. A run starts with the fast ones, in which only vector, mask
	 * and x87 registers can be unknown. Once such a value is to reach a general register, the
	 * flags or memory, the run goes on with the tracking ones, which follow every instruction.
	 */
	bool tracking;
	int go_references; /* what x86_thread__is_go() has found in this run, or -1 */
	u64 go_tls_slot;
	u64 work_left; /* in bytes of code */
	u64 clock; /* the time stamp counter, less what the run's branches add */
};

struct insn {
	u64 addr;
	u8 bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* The bytes of a vector register that a mask register selects. Both are 0 if there are none. */
struct masked_bytes {
	ZydisRegister vector, mask;
};

/* What an instruction that the host may run uses. */
struct usage {
	const ZydisDecodedOperand *memory; /* or NULL */
	unsigned int gprs; /* a bit for each that is an operand */
	struct flow flow;
	bool needs_inputs; /* all that it reads must be known, as its effect cannot be marked */
	struct masked_bytes loaded; /* it loads these bytes, and leaves the rest of the register */
};

static inline void regmask__add_vector(struct regmask *set, ZydisRegister reg, u64 lanes)
{
	unsigned int nr = (reg - ZYDIS_REGISTER_XMM0) % 32;

	set->vectors[nr / 16] |= lanes << nr % 16 * 4;
}

static inline struct regmask regmask__or(struct regmask a, struct regmask b)
{
	return (struct regmask){ { a.vectors[0] | b.vectors[0], a.vectors[1] | b.vectors[1] },
				 a.others | b.others };
}

static inline struct regmask regmask__without(struct regmask a, struct regmask b)
{
	return (struct regmask){ { a.vectors[0] & ~b.vectors[0], a.vectors[1] & ~b.vectors[1] },
				 a.others & ~b.others };
}

static inline bool regmask__contains(struct regmask set, struct regmask part)
{
	struct regmask rest = regmask__without(part, set);

	return !(rest.vectors[0] | rest.vectors[1] | rest.others);
}

/* Decode the run's code at @insn->addr; if that fails, *@why says why. */
bool x86_insn__decode(struct insn *insn, struct model *model, enum model_end *why);
/* The number of a general register of any width, or -1. */
int x86_gpr(ZydisRegister reg);
/* Whether a CPU might read @insn otherwise than the decoder has. */
bool x86_insn__is_doubtful(const struct insn *insn);
/* False unless @insn only computes, on registers and at most one explicit memory operand. */
bool x86_insn__usage(const struct insn *insn, struct usage *usage);
/* Fill in the rest of such a @usage. @loaded is that of the instruction before. */
void x86_insn__flow(const struct insn *insn, struct masked_bytes loaded, struct usage *usage);
/* How a mask limits the access to @memory, an operand of @insn. */
struct masking x86_insn__masking(const struct insn *insn, const ZydisDecodedOperand *memory);

/* A call of HELPER_LINK, with its argument. */
#define LINK_SIZE 10
/* Translate the block at @addr into the cache, and return it; NULL if there is no room. */
u8 *x86_model__translate(struct model *model, struct model_module module, u64 addr);
/* Turn the call of HELPER_LINK at @site into a jump to @block. */
bool x86_model__link(struct model *model, u8 *site, const u8 *block);

/* The memory's ->data(), kept in step with the core. On NULL the run's ->end is set. */
void *x86_model__access(struct model *model, u64 addr, size_t size, bool write);
/* Whether any of the @size bytes at @copy, which x86_model__access() gave, is unknown. */
bool x86_model__is_marked(const struct model *model, const u8 *copy, size_t size);
/* Give those bytes the marks of the bytes at @source or, if that is NULL, make them known. */
void x86_model__copy_marks(const struct model *model, u8 *copy, const u8 *source, size_t size);
/* As x86_model__access(), for only the elements that the core's ->masking selects. */
void *x86_model__access_masked(struct model *model, u64 addr, bool write);
/* Charge @work to the run; if that is too much, set its ->end and return false. */
bool x86_model__spend(struct model *model, u64 work);
/* Add to the estimated time of the code since the last branch. */
void x86_model__stall(struct model *model, u64 cycles);
/* These carry out an instruction on the core's frame; false if that ends the run. */
bool x86_model__string(struct model *model, unsigned int kind);
bool x86_model__gather(struct model *model, const struct gather *gather);
/*
 * False unless @insn is a gather or a scatter that x86_model__gather() can carry out. Sets
 * *@required to the registers that must be known for it.
 */
bool x86_gather__decode(struct gather *gather, struct regmask *required, const struct insn *insn);

/* Map the model's ->core, copy the runtime to its cache, and catch the faults of code there. */
int x86_host__init(struct model *model, struct error *err);
void x86_host__exit(struct model *model);
/* Run from the core's frame until the next request. */
void x86_host__resume(struct model *model);
/* Where XSAVE puts state component @nr on this CPU. */
size_t x86_host__xsave_offset(unsigned int nr);
/* RDTSC or, with @cpu, RDTSCP. */
u64 x86_host__clock(u32 *cpu);
/* Where translations may start. */
u8 *x86_host__first_block(const struct model *model);

extern const struct arch_model_ops x86_model_ops;
#define X86_SAMPLE_REGS 0xff03ffULL /* all but the segment registers */
#define X86_SAMPLE_SP 7
bool x86_thread__was_in_kernel(const u64 *regs);
bool x86_thread__load_sample(struct model *model, const u64 *regs, u64 robust_list);
bool x86_thread__load_stopped(struct model *model, const struct model_registers *regs);
/* The base of %fs, found without a stop, or 0. */
u64 x86_thread__pointer(struct model *model);
/* Whether the run started in code that Go's compiler made. */
bool x86_thread__is_go(struct model *model);

/* In model_registers.words, a stop gives these after the registers that a sample has. */
#define STOPPED_FS_BASE 18
#define STOPPED_XSTATE 19
bool x86_ptrace__read_registers(pid_t tid, struct model_registers *regs);
bool x86_ptrace__read_call(pid_t tid, struct model_call *call);
bool x86_ptrace__return_from_call(pid_t tid, const struct model_call *call);
bool x86_ptrace__issue_call(pid_t tid, const struct model_call *call);
u64 x86_ptrace__find_call_insn(pid_t tid, u64 addr, size_t size);

#endif
