/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_X86_MODEL_CORE_H
#define AUTOFDO_ARCH_X86_MODEL_CORE_H

/*
 * What translated code, runtime.S and C share.
 *
 * The host CPU runs the thread's instructions, with the thread's registers and flags in its
 * own. The exception is %rsp, which points at a struct core and has a small stack below it.
 * Translated code calls a helper with one word pushed: an argument, or a borrowed register.
 */

#define CORE_SP 0
#define CORE_TARGET 8
#define CORE_NEXT 16
#define CORE_SPARE 24
#define CORE_LEFT 32
#define CORE_THREAD_POINTER 40
#define CORE_OTHER_STACK 48
#define CORE_REQUEST 56
#define CORE_XSAVE_MASK 64
#define CORE_MASKING 72
#define CORE_MARKS_OFFSET 80
#define CORE_JUMPS_OFFSET 88
#define CORE_UNKNOWN 96
#define CORE_UNKNOWN_X87 (CORE_UNKNOWN + 21) /* REGS_X87 has this byte to itself */
#define CORE_XSTATE 128
#define CORE_LOADS (CORE_XSTATE + XSTATE_SIZE)
#define CORE_STORES (CORE_LOADS + 16 * (TLB_SIZE + LINES_SIZE))
#define CORE_JUMPS (CORE_STORES + 16 * (TLB_SIZE + LINES_SIZE))
#define CORE_TRACE (CORE_JUMPS + 2 * 16 * JUMPS_SIZE)

#define FLAGS_ARITHMETIC 0x8d5
#define XSTATE_SIZE 2688 /* up to and with AVX-512 */
#define XSAVE_AVX 4
#define USUAL_MXCSR 0x1f80
#define USUAL_X87_CONTROL 0x37f
#define TLB_SIZE 512
#define LINES_SIZE 256
#define JUMPS_SIZE 4096
#define TRACE_SIZE 512

/* The helpers, by their place in the runtime. Those up to HELPER_POP turn %rsi into a pointer. */
#define HELPER_SIZE 192
#define HELPER_LOAD 0 /* plus the log2 of the size, up to 64 bytes */
#define HELPER_STORE 7
#define HELPER_PUSH 14 /* the address is the stack's top, which moves */
#define HELPER_POP 15
#define HELPER_FLAGS_DEAD 16 /* add to the above for a faster one that spoils the flags */
#define HELPER_TLS 32 /* add the thread pointer to %rsi */
#define HELPER_REQUIRE 33 /* a struct requirement follows the call */
#define HELPER_NOTE 34 /* record that the edge in the argument is taken */
#define HELPER_JUMP 35 /* the same, to core.target; sets core.next */
#define HELPER_LINK 36 /* an edge whose target has yet to be translated */
#define HELPER_STRING 37 /* STRING_* bits */
#define HELPER_END 38 /* an enum model_end */
#define HELPER_FAULT 39 /* not called: a signal handler continues here */
#define HELPER_CLOCK 40 /* an enum clock_insn */
#define HELPER_GATHER 41 /* a position in the model's ->gathers */
#define HELPER_BIT 42 /* as HELPER_LOAD, for the bit numbered core.spare; see BIT_* */
#define HELPER_LOCK 43 /* tell C that %rsi is the address of a lock */
#define HELPER_FLOW 44 /* a struct flow follows the call, and no word is pushed; two places long */
#define HELPER_MEMORY_FLOW 46 /* the same, with a word pushed and the operand at %rsi */
#define HELPER_LEAVE 48

/* The data of a call comes after a short jump over it. */
#define CALL_DATA 2
#define FLOW_READS 0
#define FLOW_LANES 24
#define FLOW_WRITES 48
#define FLOW_FIRST_BYTES 72
#define FLOW_SIZE 80
#define FLOW_ACCESS 81
#define FLOW_LOADS 1
#define FLOW_STORES 2

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>
#include "arch/model.h"

enum gpr {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R14 = 14,
	NR_GPRS = 16
};

/* A set of registers and parts of them. */
struct regmask {
	u64 vectors[2]; /* four bits, the LANE_* values, for each of the 32 vector registers */
	u64 others; /* REGS_* bits */
};

enum {
	LANE_FLOAT = 1, /* bits 0 to 31 */
	LANES_DOUBLE = 3, /* bits 0 to 63 */
	LANES_XMM = 7, /* bits 0 to 127 */
	LANES_ALL = 15,
	LANE_UPPER = LANES_ALL & ~LANES_XMM,
};

#define REGS_GPR(nr) (1ULL << (nr))
#define REGS_FLAGS(bits) ((u64)((bits)&FLAGS_ARITHMETIC) << 16)
#define REGS_MASK(nr) (1ULL << (32 + (nr)))
#define REGS_X87 (1ULL << 40) /* all x87 and MMX registers */
#define REGS_TEMPORARY (1ULL << 48) /* a loaded value that is on its way to no register */
/* A timer's sample has these. */
#define REGS_SAMPLED (0xffff | REGS_FLAGS(FLAGS_ARITHMETIC))

/* How the marks of unknown values pass through one instruction. */
struct flow {
	struct regmask reads; /* if any of these is unknown, all that is written becomes so */
	struct regmask lanes; /* these vector lanes affect only the same lanes of the result */
	struct regmask writes;
	/* The memory operand. */
	u64 first_bytes; /* a mask of its bytes in its first eight */
	u8 size;
	u8 access; /* FLOW_LOADS and FLOW_STORES; a load counts among ->reads */
};

/* Registers that must be known for the instruction at @offset in a module. */
struct requirement {
	struct regmask regs;
	u64 offset : 58, module : 6;
};

/* The argument of HELPER_REQUIRE. */
enum {
	REQUIRE_STRICTLY,
	REQUIRE_GO_ZERO, /* Go keeps 0 in %xmm15; in other programs the run goes on without it */
};

/* Which elements of a memory operand a mask selects. */
struct masking {
	u8 element_size; /* 0 if the access is not masked */
	u8 nr_elements;
	u8 reg; /* a mask register if @evex, and else a vector register */
	bool evex;
};

enum {
	STRING_SIZE = 0x0f,
	STRING_READS = 0x10, /* at %rsi, rather than from %rax */
	STRING_COMPARES = 0x20,
	STRING_REPEATS = 0x40,
	STRING_UNTIL_EQUAL = 0x80,
};

enum clock_insn {
	CLOCK_RDTSC,
	CLOCK_RDTSCP,
};

/* In core.target. */
enum {
	BIT_SIZE = 0x0f,
	BIT_WRITES = 0x10,
};

/* As XSAVE stores it, and ptrace gives it. */
struct xstate {
	u16 x87_control;
	u8 x87[22];
	u32 mxcsr;
	u8 registers[484];
	u64 present;
	u8 extended[XSTATE_SIZE - 520];
};

/* Maps a page, a cache line or a branch target, to our copy of it. */
struct slot {
	u64 addr;
	u8 *host;
};

struct core {
	u64 sp; /* the thread's %rsp */
	u64 target; /* of an indirect branch */
	u8 *next; /* the translation of ->target */
	u64 spare; /* a value on its way to the stack, or the number of a bit */
	u64 left; /* free entries in ->trace, which fills from its end down to index 1 */
	u64 thread_pointer; /* 0 until it is known */
	struct frame *frame; /* while translated code runs, C's stack instead */
	u64 request; /* the helper that C is to stand in for */
	u64 xsave_mask; /* 0 on a CPU with only FXSAVE */
	struct masking masking; /* of the access that a helper is making */
	s64 marks_offset; /* as in struct model_memory */
	u64 jumps_offset; /* in bytes, of the half of ->jumps that is in use */
	struct regmask unknown;
	struct xstate xstate __attribute__((aligned(64)));
	struct tlb {
		struct slot pages[TLB_SIZE];
		struct slot
			lines[LINES_SIZE]; /* for pages whose cache lines are watched one by one */
	} loads, stores;
	struct slot jumps[2 * JUMPS_SIZE];
	struct {
		u64 edge, target;
	} trace[TRACE_SIZE + 1];
	u64 bases[MODEL_MODULES]; /* of the modules that runs of this code version have entered */
};

/* The top of the core's stack during a request. */
struct frame {
	u64 regs[NR_GPRS]; /* the thread's %rsp is in the core instead */
	u64 flags;
	u8 *resume; /* in the helper */
	u8 *caller;
	u64 argument;
};

#define CORE_CHECK(member, offset) \
	_Static_assert(offsetof(struct core, member) == (offset), #member)
CORE_CHECK(target, CORE_TARGET);
CORE_CHECK(next, CORE_NEXT);
CORE_CHECK(spare, CORE_SPARE);
CORE_CHECK(left, CORE_LEFT);
CORE_CHECK(thread_pointer, CORE_THREAD_POINTER);
CORE_CHECK(frame, CORE_OTHER_STACK);
CORE_CHECK(request, CORE_REQUEST);
CORE_CHECK(xsave_mask, CORE_XSAVE_MASK);
CORE_CHECK(masking, CORE_MASKING);
CORE_CHECK(marks_offset, CORE_MARKS_OFFSET);
CORE_CHECK(jumps_offset, CORE_JUMPS_OFFSET);
CORE_CHECK(unknown, CORE_UNKNOWN);
CORE_CHECK(xstate, CORE_XSTATE);
CORE_CHECK(loads, CORE_LOADS);
CORE_CHECK(stores, CORE_STORES);
CORE_CHECK(jumps, CORE_JUMPS);
CORE_CHECK(trace, CORE_TRACE);
_Static_assert(offsetof(struct flow, access) == FLOW_ACCESS, "flow");

#endif
#endif
