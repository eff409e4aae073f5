// SPDX-License-Identifier: GPL-2.0
/* Random instructions on random state: the model against a single step of a real thread. */
#include "tests/tests.h"

#ifdef __x86_64__
#include <elf.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include "arch/x86/model/model.h"
#include "util/record/lookahead/engine/runner.h"

#define DATA_SIZE (3 * MODEL_PAGE)
#define XMM_AT 160
#define YMM_AT 576

struct machine_state {
	u64 regs[NR_GPRS], ip, flags;
	struct xstate xstate;
};

struct bench {
	pid_t pid;
	struct task task;
	struct runner *runner;
	struct page_history history;
	u8 *code, *data; /* the child has a copy of the one, and shares the other */
	u64 seed;
	struct insn insn;
	struct machine_state before, real, model;
	u8 data_before[DATA_SIZE], data_model[DATA_SIZE], marks[DATA_SIZE];
	struct regmask unknown; /* after the model's run */
	bool compared[ZYDIS_MNEMONIC_MAX_VALUE + 1];
};

static u64 random64(struct bench *b)
{
	return hash_pair(b->seed++, 1);
}

static unsigned int below(struct bench *b, unsigned int limit)
{
	return random64(b) % limit;
}

/* Often one of the values at which results change. */
static u64 random_value(struct bench *b)
{
	double number = (double)(s32)random64(b) / (1 + below(b, 1000));
	u64 value = random64(b);

	switch (below(b, 6)) {
	case 0:
		return below(b, 5) - 2L;
	case 1:
		return (1ULL << ((8 << below(b, 4)) - 1)) - below(b, 2);
	case 2:
		return value >> below(b, 64);
	case 3:
		memcpy(&value, &number, sizeof(value));
		return value;
	default:
		return value;
	}
}

static void fill(struct bench *b, void *bytes, size_t size)
{
	for (u64 *word = bytes; size; size -= sizeof(*word))
		*word++ = random_value(b);
}

static bool decode(struct bench *b)
{
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&b->runner->model->decoder, b->insn.bytes,
						   sizeof(b->insn.bytes), &b->insn.info,
						   b->insn.operands));
}

static bool invent_insn(struct bench *b)
{
	static const u8 prefixes[] = { 0x66, 0x66, 0x66, 0xf2, 0xf3, 0xf3,
				       0xf0, 0x64, 0x67, 0x2e, 0x49 };
	u8 *at = b->insn.bytes;
	int form = below(b, 10);

	for (size_t i = 0; i < sizeof(b->insn.bytes); i++)
		at[i] = random64(b);
	while (at < b->insn.bytes + 3 && below(b, 5) < (form < 7 ? 2 : 1))
		*at++ = prefixes[below(b, sizeof(prefixes))];
	if (form < 7 && below(b, 2))
		*at++ = 0x40 + below(b, 16);
	if (form >= 3 && form < 7)
		*at++ = 0x0f;
	if (form == 6)
		*at = below(b, 2) ? 0x38 : 0x3a;
	if (form == 7) {
		at[0] = 0xc5;
		at[1] |= below(b, 2) * 0x78;
	} else if (form > 7) {
		at[0] = 0xc4;
		at[1] = (at[1] & 0xe0) | (1 + below(b, 3));
		at[2] |= below(b, 2) * 0x78;
	}
	/* Gathers have few encodings, so they get some help. */
	if (form > 7 && !below(b, 30)) {
		at[1] = (at[1] & 0xe0) | 2;
		at[2] = (at[2] & 0xfc) | 1;
		at[3] = 0x90 + below(b, 4);
		at[4] = (at[4] & 0xf8) | 4;
	}
	/* The state that is set and compared here ends with AVX. No two readings of a clock agree. */
	return decode(b) && b->insn.info.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX &&
	       b->insn.info.mnemonic != ZYDIS_MNEMONIC_RDTSC &&
	       b->insn.info.mnemonic != ZYDIS_MNEMONIC_RDTSCP;
}

/* Mostly aligned, and often at the end of a page. */
static u64 random_place(struct bench *b)
{
	u64 offset = below(b, 2) ? MODEL_PAGE - below(b, 40) : 256 + below(b, 2 * MODEL_PAGE);

	return (u64)b->data + (below(b, 2) ? offset & -32 : offset);
}

/* Change a register or the displacement so that @op lies in the data. */
static void aim(struct bench *b, const ZydisDecodedOperand *op)
{
	int base = x86_gpr(op->mem.base), index = x86_gpr(op->mem.index);
	u64 place = random_place(b), *regs = b->before.regs;
	const ZydisDecodedInstruction *info = &b->insn.info;

	if (op->mem.segment == ZYDIS_REGISTER_FS)
		place -= MODEL_PAGE;
	if (index >= 0 && index != base) {
		regs[index] = below(b, 1000);
		place -= regs[index] * op->mem.scale;
	}
	if (base >= 0) {
		regs[base] = place - op->mem.disp.value;
		if (info->address_width == 32)
			regs[base] += random64(b) << 32;
	} else if (info->raw.disp.size == 32) {
		if (op->mem.base != ZYDIS_REGISTER_NONE)
			place -= b->before.ip + info->length;
		memcpy(b->insn.bytes + info->raw.disp.offset, &place, 4);
	}
}

static bool is_gather(struct bench *b, struct gather *gather)
{
	struct regmask required;

	return b->insn.info.meta.category == ZYDIS_CATEGORY_AVX2GATHER &&
	       x86_gather__decode(gather, &required, &b->insn);
}

/* Small indices of either sign keep a gather within the data. */
static void aim_lanes(struct bench *b, const struct gather *gather)
{
	u8 *xstate = (u8 *)&b->before.xstate;

	for (size_t at = 0; at < 32; at += gather->index_size) {
		s64 index = below(b, 40) - 20L;

		memcpy(xstate + (at < 16 ? XMM_AT : YMM_AT) + 16 * gather->index + at % 16, &index,
		       gather->index_size);
	}
}

static void invent_state(struct bench *b)
{
	const ZydisDecodedInstruction *info = &b->insn.info;
	struct machine_state *state = &b->before;
	u8 *xstate = (u8 *)&state->xstate;
	struct gather gather;

	fill(b, state->regs, sizeof(state->regs));
	state->flags = random64(b) & FLAGS_ARITHMETIC;
	state->ip = (u64)b->code + MODEL_PAGE - below(b, 32);
	for (size_t i = 0; i < info->operand_count; i++)
		if (b->insn.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			aim(b, &b->insn.operands[i]);
	if (info->meta.category == ZYDIS_CATEGORY_STRINGOP)
		state->regs[RCX] = below(b, 24);
	for (int i = 0; i < 64; i++)
		fill(b, (void *)(random_place(b) & -8), 8);

	state->xstate.present = b->runner->model->core->xsave_mask & 7;
	state->xstate.x87_control = USUAL_X87_CONTROL;
	state->xstate.x87[2] = random64(b); /* which registers are in use */
	state->xstate.mxcsr = USUAL_MXCSR | below(b, 4) << 13;
	fill(b, xstate + 32, XMM_AT + 256 - 32);
	fill(b, xstate + YMM_AT, 256);
	if (is_gather(b, &gather))
		aim_lanes(b, &gather);
}

static void transfer_regs(struct bench *b, struct machine_state *state, bool to_child)
{
	static u8 area[32 << 10];
	struct iovec iov = { area, sizeof(area) };
	struct user_regs_struct r;
	unsigned long long *regs[] = { &r.rax, &r.rcx, &r.rdx, &r.rbx, &r.rsp, &r.rbp,
				       &r.rsi, &r.rdi, &r.r8,  &r.r9,  &r.r10, &r.r11,
				       &r.r12, &r.r13, &r.r14, &r.r15, &r.rip, &r.eflags };
	u64 *words = (u64 *)state;

	TEST_ASSERT(!ptrace(PTRACE_GETREGS, b->pid, 0, &r));
	TEST_ASSERT(!ptrace(PTRACE_GETREGSET, b->pid, NT_X86_XSTATE, &iov));
	if (!to_child) {
		for (size_t i = 0; i < ARRAY_SIZE(regs); i++)
			words[i] = *regs[i];
		memcpy(&state->xstate, area, sizeof(state->xstate));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(regs); i++)
		*regs[i] = words[i];
	r.orig_rax = -1;
	r.fs_base = MODEL_PAGE;
	memcpy(area, &state->xstate, YMM_AT + 256);
	TEST_ASSERT(!ptrace(PTRACE_SETREGS, b->pid, 0, &r));
	TEST_ASSERT(!ptrace(PTRACE_SETREGSET, b->pid, NT_X86_XSTATE, &iov));
}

/* A system call after the instruction ends the model's run. */
static void install(struct bench *b)
{
	u64 text[3] = {};

	memcpy(text, b->insn.bytes, b->insn.info.length);
	memcpy((u8 *)text + b->insn.info.length, "\x0f\x05", 2);
	for (size_t i = 0; i < ARRAY_SIZE(text); i++)
		TEST_ASSERT(!ptrace(PTRACE_POKETEXT, b->pid, b->before.ip + 8 * i, text[i]));
	transfer_regs(b, &b->before, true);
	memcpy(b->data_before, b->data, DATA_SIZE);
}

/* Where one of the four lanes of vector register @nr is. */
static u8 *lane_at(struct xstate *xstate, unsigned int nr, unsigned int lane, size_t *size)
{
	static const u16 offsets[] = { XMM_AT, XMM_AT + 4, XMM_AT + 8, YMM_AT };
	static const u8 sizes[] = { 4, 4, 8, 16 };

	*size = sizes[lane];
	return (u8 *)xstate + 16 * nr + offsets[lane];
}

/* A quarter of the bits are set. */
static u64 random_quarter(struct bench *b)
{
	u64 half = random64(b);

	return half & random64(b);
}

/* Mark some registers as unknown, and give the model wrong values for them. */
static void forget_some(struct bench *b)
{
	struct start *start = &b->runner->model->start;
	struct regmask *unknown = &start->unknown;
	size_t size;

	if (!below(b, 3))
		return;
	unknown->vectors[0] = random_quarter(b);
	/* Half of these runs start in the fast translation, and half in the tracking one. */
	unknown->others = random_quarter(b) & (REGS_X87 | below(b, 2) * REGS_SAMPLED);
	for (unsigned int i = 0; i < 64; i++) {
		u8 *lane = lane_at(&start->xstate, i / 4, i % 4, &size);

		while (unknown->vectors[0] >> i & 1 && size--)
			*lane++ = random64(b);
	}
	for (unsigned int i = 0; i < NR_GPRS; i++)
		if (unknown->others & REGS_GPR(i))
			start->regs[i] = random_value(b);
	start->flags ^= unknown->others / REGS_FLAGS(1) & FLAGS_ARITHMETIC;
	if (unknown->others & REGS_X87)
		fill(b, (u8 *)&start->xstate + 32, XMM_AT - 32);
}

static void run_model(struct bench *b)
{
	struct runner *runner = b->runner;
	const struct core *core = runner->model->core;
	struct model_registers regs;

	TEST_ASSERT(runner->ops->read_stopped(b->pid, &regs));
	TEST_ASSERT(runner->ops->load_stopped(runner->model, &regs));
	forget_some(b);
	b->task.state.program++;
	runner__run(runner, &b->task, NULL, 0, -1);
	if (!core->frame)
		return;
	memcpy(b->model.regs, core->frame->regs, sizeof(b->model.regs));
	b->model.regs[RSP] = core->sp;
	b->model.flags = core->frame->flags;
	b->model.xstate = core->xstate;
	b->unknown = core->unknown;
	/* Not the run's own list, from which a branch to no code has been dropped. */
	b->model.ip = runner->run.end == MODEL_SYSCALL ? b->before.ip + b->insn.info.length :
							 runner->run.branches[0].to;
	for (size_t at = 0; at < DATA_SIZE; at += MODEL_PAGE) {
		const u8 *copy = memory__page(&runner->memory, (u64)b->data + at)->bytes;

		memcpy(b->data_model + at, copy, MODEL_PAGE);
		memcpy(b->marks + at, copy + core->marks_offset, MODEL_PAGE);
	}
}

/* False if it faults. A string instruction takes a step for each element. */
static bool run_real(struct bench *b)
{
	int status;

	do {
		TEST_ASSERT(!ptrace(PTRACE_SINGLESTEP, b->pid, 0, 0));
		TEST_ASSERT(waitpid(b->pid, &status, 0) == b->pid && WIFSTOPPED(status));
		transfer_regs(b, &b->real, false);
	} while (WSTOPSIG(status) == SIGTRAP && b->real.ip == b->before.ip &&
		 b->insn.info.meta.category == ZYDIS_CATEGORY_STRINGOP);
	return WSTOPSIG(status) == SIGTRAP;
}

/* XSAVE need not store registers that are all zero. */
static void complete(struct xstate *xstate)
{
	if (!(xstate->present & 2))
		memset((u8 *)xstate + XMM_AT, 0, 256);
	if (!(xstate->present & 4))
		memset((u8 *)xstate + YMM_AT, 0, 256);
}

static const char *difference(struct bench *b)
{
	struct machine_state *real = &b->real, *model = &b->model;
	u64 unknown = b->unknown.others, flags = ~unknown / REGS_FLAGS(1) & FLAGS_ARITHMETIC;
	size_t size;

	for (unsigned int i = 0; i < NR_GPRS; i++)
		if (!(unknown & REGS_GPR(i)) && real->regs[i] != model->regs[i])
			return "the registers";
	/* Some CPUs keep the old value of a flag that is left undefined. */
	if (b->runner->model->start.unknown.others)
		flags &= ~b->insn.info.cpu_flags->undefined;
	if ((real->flags ^ model->flags) & flags)
		return "the flags";
	if (real->ip != model->ip)
		return "the next address";
	/* The ABI has the x87 stack empty at a call, which a random state does not. */
	if (b->insn.info.mnemonic == ZYDIS_MNEMONIC_CALL)
		unknown |= REGS_X87;
	/* FNSTENV stores where the last instruction was. */
	for (size_t i = 0; b->insn.info.mnemonic != ZYDIS_MNEMONIC_FNSTENV && i < DATA_SIZE; i++)
		if (!b->marks[i] && b->data[i] != b->data_model[i])
			return "memory";
	complete(&real->xstate);
	complete(&model->xstate);
	for (unsigned int i = 0; i < 64; i++) {
		const u8 *lane = lane_at(&real->xstate, i / 4, i % 4, &size);

		if (!(b->unknown.vectors[0] >> i & 1) &&
		    memcmp(lane, (u8 *)&model->xstate + (lane - (u8 *)&real->xstate), size))
			return "a vector register";
	}
	for (size_t at = 32; !(unknown & REGS_X87) && real->xstate.present & 1 && at < XMM_AT;
	     at += 16)
		if (memcmp((u8 *)&real->xstate + at, (u8 *)&model->xstate + at, 10))
			return "an x87 register";
	return NULL;
}

/* Returns whether the two agree. */
static bool try_insn(struct bench *b)
{
	const struct model_run *run = &b->runner->run;
	bool model_ran, real_ran;
	const char *what = NULL;

	invent_state(b);
	TEST_ASSERT(decode(b));
	install(b);
	b->runner->run.branches[0].from = 0;
	run_model(b);
	TEST_ASSERT(!memcmp(b->data, b->data_before, DATA_SIZE));
	model_ran = run->branches[0].from ||
		    (run->end == MODEL_SYSCALL && b->insn.info.mnemonic != ZYDIS_MNEMONIC_SYSCALL);
	if (!model_ran && run->end != MODEL_FAULT)
		return true;

	real_ran = run_real(b);
	if (model_ran && real_ran) {
		what = difference(b);
		b->compared[b->insn.info.mnemonic] = true;
	} else if (model_ran && run->end != MODEL_FAULT) {
		what = "only the real one faults";
	} else if (real_ran && b->insn.info.mnemonic != ZYDIS_MNEMONIC_INT3) {
		what = "only the model faults";
	}
	if (!what)
		return true;
	printf("%s (", ZydisMnemonicGetString(b->insn.info.mnemonic));
	for (size_t i = 0; i < b->insn.info.length; i++)
		printf("%02x", b->insn.bytes[i]);
	printf("): %s\n", what);
	return false;
}

static void start_child(struct bench *b)
{
	int flags = MAP_ANONYMOUS | MAP_32BIT;
	cpu_set_t one;

	b->code = mmap(NULL, 2 * MODEL_PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | flags, -1, 0);
	b->data = mmap(NULL, DATA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | flags, -1, 0);
	TEST_ASSERT(b->code != MAP_FAILED && b->data != MAP_FAILED);
	fill(b, b->data, DATA_SIZE);
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	b->pid = fork();
	/* A child starts with none of its shared pages present. */
	for (size_t at = 0; !b->pid && at < DATA_SIZE; at += MODEL_PAGE)
		(void)((volatile u8 *)b->data)[at];
	if (!b->pid)
		_exit(ptrace(PTRACE_TRACEME, 0, 0, 0) || raise(SIGSTOP));
	TEST_ASSERT(waitpid(b->pid, NULL, 0) == b->pid);
	if (ptrace(PTRACE_SETOPTIONS, b->pid, 0, PTRACE_O_EXITKILL))
		test__skip("ptrace is denied");
	TEST_ASSERT(!task__open(&b->task, b->pid, b->pid));
}

static int test__random_insns(void)
{
	int rounds = getenv("PERF_AUTOFDO_LONG") ? 200000 : 25000, wrong = 0, mnemonics = 0;
	static struct bench b;
	struct error err;

	if (!__builtin_cpu_supports("avx2"))
		test__skip("needs AVX2");
	TEST_ASSERT_OK(runner__new(&b.runner, &x86_model_ops, 1, &b.history, &err), &err);
	start_child(&b);
	for (int i = 0; i < rounds && wrong < 40; i++) {
		while (!invent_insn(&b))
			;
		wrong += !try_insn(&b);
	}
	for (size_t i = 0; i < ARRAY_SIZE(b.compared); i++)
		mnemonics += b.compared[i];
	printf("%d mnemonics compared\n", mnemonics);
	TEST_ASSERT_EQUAL(wrong, 0);
	TEST_ASSERT(mnemonics >= 600);
	TEST_ASSERT(b.compared[ZYDIS_MNEMONIC_VPGATHERDD] && b.compared[ZYDIS_MNEMONIC_VGATHERQPS]);
	return TEST_OK;
}

DEFINE_SUITE(lookahead_differential, "look-ahead's instruction model",
	     TEST_CASE("random instructions match the CPU", random_insns));
#endif
