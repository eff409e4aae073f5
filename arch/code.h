/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_CODE_H
#define AUTOFDO_ARCH_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <linux/perf_event.h>
#include <linux/types.h>

/* These hooks tell conversion about a processor family's instructions and raw events. */

enum insn_flow {
	INSN_PLAIN, /* Execution continues with the next instruction. */
	INSN_PADDING, /* It is a no-op that aligns code. */
	INSN_BRANCH, /* It is a conditional branch. */
	INSN_JUMP,
	INSN_CALL,
	INSN_RETURN,
	INSN_TRAP, /* Execution never continues. */
};

struct code_insn {
	u8 size;
	enum insn_flow flow;
	u64 target; /* A direct branch, jump or call goes to this address; otherwise it is 0. */
	u64 data; /* An operand names this address, such as a jump table's; otherwise it is 0. */
	bool stops_speculation; /* It is of the kind that -mharden-sls puts after a return or a jump. */
	u8 cost; /* rough time, where the simplest instruction takes 1 */
};

/* Reading a recording takes these facts about a family. Any hook may be NULL. */
struct arch_code_ops {
	/* Decode the instruction at @addr from the @size bytes at @code; false if there is none. */
	bool (*decode)(const u8 *code, size_t size, u64 addr, struct code_insn *insn);
	/*
	 * This is true if one instruction holds a whole address, so that ->data shows which
	 * addresses the code takes.
	 */
	bool names_addresses;
	/*
	 * If a CPU may buffer many samples of @attr before the kernel sees them, return the name of
	 * that mechanism, and otherwise NULL. @cpu is the model name, or NULL if that is unknown.
	 */
	const char *(*batching)(const struct perf_event_attr *attr, const char *cpu);
	/*
	 * Return whether the raw event @config counts cycles, instructions or branches, and not
	 * something rarer such as misses. @cpu is as above.
	 */
	bool (*follows_execution)(u64 config, const char *cpu);
	/* Make @tid, which is in a ptrace stop, trap before it runs @addr, or nowhere if that is 0. */
	bool (*set_breakpoint)(pid_t tid, u64 addr);
};

#endif
