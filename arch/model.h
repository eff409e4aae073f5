/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_MODEL_H
#define AUTOFDO_ARCH_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <linux/types.h>
#include "util/base/error.h"

/*
 * A model runs a thread's code ahead of it, on a copy of its state. A timer's sample lacks some
 * registers, so the model marks those as unknown, and with them every result that it computes from
 * a marked value. A run ends where a branch or an address depends on a marked value.
 */

#define MODEL_PAGE 4096UL
#define MODEL_LINE 64UL

static inline u64 model__page_of(u64 addr)
{
	return addr & -MODEL_PAGE;
}

/* Why a run ended. */
enum model_end {
	MODEL_DEPTH,
	MODEL_SYSCALL,
	MODEL_UNKNOWN, /* a branch or an address depends on a register that a sample lacks */
	MODEL_UNMODELLED, /* such as an instruction that gives a random number */
	MODEL_UNREADABLE,
	MODEL_FAULT, /* the thread will get a signal */
	MODEL_SPINS, /* the thread waits for another */
	MODEL_NEW_CODE, /* the thread runs code that it has just written */
	MODEL_ALIASED, /* the thread writes a page that it also uses at another address */
	MODEL_LIMIT, /* too much memory, work or time for one run */
	MODEL_END_MAX
};

#define MODEL_MODULES 64

/*
 * A module is code that is the same wherever it is mapped, so that one translation of it serves
 * many processes. Module 0 has all the rest of a program's code, and its ->base and ->size are 0.
 */
struct model_module {
	u64 key; /* Modules with the same key have the same code, and the same number. */
	u64 base, size; /* Its code starts a page after ->base, so that no offset in it is 0. */
	unsigned int number; /* This is below MODEL_MODULES, and unique within a program. */
};

/* The copy of the thread's memory. A call that returns NULL has set ->failure. */
struct model_memory {
	/*
	 * Returns our copy of the @size bytes at @addr, aligned as the original is. More than 64
	 * bytes must lie in one page. A page stays in place until an access straddles it and a
	 * neighbour, which may move both.
	 */
	void *(*data)(struct model_memory *memory, u64 addr, size_t size, bool write);
	/* Read an aligned word for the model's own use, which does not count as the run's. */
	bool (*peek)(struct model_memory *memory, u64 addr, u64 *word);
	/* This is called before an atomic access that may take a lock at @addr. It may be NULL. */
	void (*lock)(struct model_memory *memory, u64 addr);
	/* The code in the page that starts at @page. */
	const u8 *(*code)(struct model_memory *memory, u64 page);
	/* The module that holds @addr. The answer changes only with the run's ->code_version. */
	struct model_module (*module)(struct model_memory *memory, u64 addr);
	enum model_end failure;
	u64 deadline; /* for the run, by clock__now(); ->data() may bring it forward */
	/* Each byte of the copy has a mark this far from it, which is not 0 if the byte is unknown. */
	ptrdiff_t marks_offset;
	bool has_marks; /* the model sets this before it marks a byte */

	/* Set by the model before ->data() and ->lock(): how many branches the run has taken. */
	size_t position;
	/* The model may set this to an address whose cache line others change only to interrupt. */
	u64 interrupt_flag;
	/* Set by ->data(). */
	bool first; /* the run has not been to the page, and the thread was not just there */
	bool cold; /* the thread has not used the page lately, so it will miss the cache */
	bool watched; /* ->data() must be called for the page's other cache lines as well */
};

/* Executable memory for the model's translations, and an index of them. */
struct model_cache {
	u8 *start, *next, *end; /* the model moves ->next past what it has written */
	/* The memory is not writable, so this is the only way to store there. */
	bool (*write)(struct model_cache *cache, u8 *at, const void *bytes, size_t size);
	/* Returns the translation that was added under (@key, @addr), or NULL. */
	u8 *(*find)(struct model_cache *cache, u64 key, u64 addr);
	void (*add)(struct model_cache *cache, u64 key, u64 addr, u8 *translation);
};

struct model_branch {
	u64 from, to;
};

struct model_run {
	struct model_memory *memory;
	/* Runs with the same value must be given the same code: the model keeps it, decoded. */
	u64 code_version;
	struct model_branch *branches; /* room for @depth; filled oldest first */
	/* Room for @depth + 1: the estimated CPU cycles from the branch before to each branch. */
	u16 *cycles;
	size_t depth;

	/* The results. */
	size_t nr;
	u64 start; /* the address of the first instruction */
	enum model_end end;
	bool predicted; /* It ended at a system call, and those leave this CPU's predictors as they were. */
};

/* A thread's registers, in the model's own layout: those of a sample, or all that a stop gives. */
struct model_registers {
	u64 ip;
	u64 words[376];
};

/* The system call that a stopped thread is making. */
struct model_call {
	long nr;
	u64 args[6];
	s64 result;
	u64 ip, sp; /* @ip is the address after the system call instruction */
	u64 saved[32]; /* the general registers, as the stop found them */
};

/* One thread at a time may use a model, with asynchronous signals blocked. */
struct model;

struct arch_model_ops {
	u64 sample_regs; /* for perf_event_attr.sample_regs_user */
	unsigned int sample_sp; /* the stack pointer's position among those */

	/* The model borrows @cache, which must be empty. */
	int (*create)(struct model **model, struct model_cache *cache, struct error *err);
	void (*delete)(struct model *model);
	/* Call this between runs, when the cache's index has been emptied, to reuse its memory. */
	void (*forget_code)(struct model *model);

	/* Whether a tick with these registers fell due in a system call, and came only after it. */
	bool (*was_in_kernel)(const u64 *regs);
	/*
	 * Set the state that runs start from; false if the model cannot run from it. A sample lacks
	 * the thread pointer, which is sought near @robust_list (see get_robust_list(2)). It also
	 * lacks the floating-point environment, which is taken to be the one a program starts with.
	 */
	bool (*load_sample)(struct model *model, const u64 *regs, u64 robust_list);
	bool (*load_stopped)(struct model *model, const struct model_registers *regs);
	void (*run)(struct model *model, struct model_run *run);

	/* The rest work on a thread in a ptrace stop, and need no model. */

	/* False if it is in a system call, or is not of the kind that a model runs. */
	bool (*read_stopped)(pid_t tid, struct model_registers *regs);
	/* False unless it is in a system call of this architecture's own numbering. */
	bool (*read_call)(pid_t tid, struct model_call *call);
	/* Restore the registers that @call saved, with its ->result as the call's result. */
	bool (*return_from_call)(pid_t tid, const struct model_call *call);
	/* Make the thread issue @call when it continues. */
	bool (*issue_call)(pid_t tid, const struct model_call *call);
	/* The address after a system call instruction in the @size bytes at @addr, or 0. */
	u64 (*find_call_insn)(pid_t tid, u64 addr, size_t size);
};

#endif
