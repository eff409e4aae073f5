/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_MODEL_H
#define AUTOFDO_ARCH_MODEL_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>
#include "util/base/error.h"

/*
 * Running a thread's code ahead of it, on a copy of its state. A model holds no value
 * that the thread would not have: a run ends before the first instruction that needs one.
 */

#define MODEL_PAGE 4096UL

static inline u64 model__page_of(u64 addr)
{
	return addr & -MODEL_PAGE;
}

/* Why a run ended. */
enum model_end {
	MODEL_DEPTH,
	MODEL_SYSCALL,
	MODEL_NEEDS_STOP, /* for registers that a sample lacks */
	MODEL_UNMODELLED, /* such as an instruction that reads a clock */
	MODEL_UNREADABLE,
	MODEL_FAULT, /* the thread will get a signal */
	MODEL_SPINS, /* the thread waits for another */
	MODEL_NEW_CODE, /* the thread runs code that it has just written */
	MODEL_LIMIT, /* too much memory or work for one run */
	MODEL_END_MAX
};

/* The copy of the thread's memory. A call that returns NULL has set ->failure. */
struct model_memory {
	/*
	 * Where the @size (at most 64) bytes at @addr are. Their page stays in place until an
	 * access straddles it and a neighbour; that may move both. It is aligned as the original.
	 */
	void *(*data)(struct model_memory *memory, u64 addr, size_t size, bool write);
	/* The code in the page that starts at @page. */
	const u8 *(*code)(struct model_memory *memory, u64 page);
	enum model_end failure;
};

struct model_branch {
	u64 from, to;
};

struct model_run {
	struct model_memory *memory;
	/* Runs with the same value must be given the same code: the model keeps it, decoded. */
	u64 code_version;
	struct model_branch *branches; /* room for @depth; filled oldest first */
	size_t depth;

	size_t nr;
	u64 start;
	enum model_end end;
};

/* One thread at a time may use a model, with asynchronous signals blocked. */
struct model;

struct arch_model_ops {
	u64 sample_regs; /* for perf_event_attr.sample_regs_user */

	int (*create)(struct model **model, struct error *err);
	void (*delete)(struct model *model);

	/*
	 * Set the state that runs start from; false if the model cannot run from it.
	 * A sample lacks the floating-point control bits: with @usual_rounding they are taken to
	 * be those that a program starts with, and without it code that depends on them needs a stop.
	 */
	bool (*load_sample)(struct model *model, pid_t tid, const u64 *regs, bool usual_rounding);
	/* From a thread in a ptrace stop; also false if it was in a system call. */
	bool (*load_stopped)(struct model *model, pid_t tid, bool *usual_rounding);

	void (*run)(struct model *model, struct model_run *run);

	/* If the ptrace stop that @tid is in made a system call fail, have it start again. */
	void (*restart_call)(pid_t tid);
};

#endif
