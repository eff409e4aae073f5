/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_X86_MODEL_COST_H
#define AUTOFDO_ARCH_X86_MODEL_COST_H

/*
 * Estimates of the cycles that a thread will spend on the path of a run. Timer ticks find code
 * in proportion to its time, so conversion divides by these to get execution counts. Only their
 * proportions matter: a recent CPU runs ordinary code two or three times as fast as they say.
 */

#include <stdbool.h>
#include "arch/x86/model/core.h"
#include "util/base/hashmap.h"

#define BLOCK_INSNS 64
#define BLOCK_VARIABLES 16
#define RECENT_MISSES 4
/* A run's first access to a page is likely to miss the TLB and the nearest cache. */
#define FIRST_ACCESS_CYCLES 60
/* Where the kernel clears the CPU's predictors, the first returns after a system call are slow. */
#define AFTER_SYSCALL_CYCLES 30

struct insn;

struct costs {
	/* What differs most between CPUs is measured on this one, against a loop of calls. */
	u32 divide; /* 128 bits by 64 */
	u32 clock; /* RDTSC */
	u32 page_copy, page_fill; /* REP MOVSB and REP STOSB of a page that is in the cache */
	u32 lock; /* an atomic operation that no other CPU contends for */
	u32 miss; /* a load from memory, in a page that the TLB lacks */
	bool keeps_predictors; /* Returns are as fast after a system call as elsewhere. */

	struct hashmap blocks; /* a block's size and times, by its module's key and its offset */
	u64 missed_pages[RECENT_MISSES], nr_misses;
	u64 loaded; /* the value that the last load to miss the cache gave */
};

/* A basic block, while it is being translated. Start with @nr, @size and @nr_variables 0. */
struct block_cost {
	struct insn_cost {
		u64 reads,
			writes; /* a bit for each general and vector register, and each variable */
		u16 latency, throughput;
	} insns[BLOCK_INSNS];
	size_t nr, size;
	u64 variables[BLOCK_VARIABLES]; /* the first fixed addresses that it uses */
	size_t nr_variables;
};

/* @costs starts zeroed. */
void costs__init(struct costs *costs);
void costs__exit(struct costs *costs);
/* Forget all blocks. */
void costs__forget(struct costs *costs);

void block_cost__add(struct block_cost *block, const struct costs *costs, const struct insn *insn);
/* 0 or -ENOMEM. */
int costs__add_block(struct costs *costs, u64 module, u64 addr, const struct block_cost *block);
/*
 * Return the cycles of the straight code from @start, through known blocks, to the taken branch at
 * @from. Set @loops if that branch goes back to @start.
 */
u32 costs__range(const struct costs *costs, u64 module, u64 start, u64 from, bool loops);

/* Return the cycles of a run's first access to a page, @cold if not used lately. @copy is our copy of @addr. */
u32 costs__miss(struct costs *costs, const struct frame *frame, u64 addr, const u8 *copy,
		bool write, bool cold);
/* Return the cycles for @bytes of a string instruction of @kind (STRING_*). */
u64 costs__string(const struct costs *costs, unsigned int kind, u64 bytes);
u32 costs__gather(const struct costs *costs, unsigned int lanes);

#endif
