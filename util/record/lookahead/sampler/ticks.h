/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TICKS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TICKS_H

/*
 * The timer's samples. The recorder's main thread consumes a ring buffer at its leisure, and a
 * sampler peeks at each record as soon as the kernel has written it. Both use the same mapping:
 * recent kernels charge a second one to the user's locked memory, and do not refund it.
 */

#include <stddef.h>
#include "util/record/session/evlist.h"

#define TICK_SAMPLE_TYPE \
	(PLAN_SAMPLE_TYPE | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define TICK_STACK_SIZE 192

struct tick_sample {
	struct sample_head head;
	u64 period, abi;
	u64 regs[64]; /* as many as the event asks for, and then a struct tick_stack */
};

/* The top of the thread's stack. */
struct tick_stack {
	u64 size;
	u8 bytes[TICK_STACK_SIZE];
	u64 filled;
};

static inline size_t tick_sample__size(unsigned int nr_regs)
{
	return offsetof(struct tick_sample, regs) + nr_regs * sizeof(u64) +
	       sizeof(struct tick_stack);
}

/* A position in a ring buffer, which consumes nothing. */
struct ring_view {
	int fd; /* to poll; -1 if there is no ring buffer */
	struct perf_event_mmap_page *control;
	u64 position;
};

/* View the ring buffer that @timer has on @cpu, from its present end on. @timer may be NULL. */
struct ring_view ring_view__of(struct evlist *timer, int cpu);
/* Copy the next tick, and return false at the end. Ticks that have been overwritten are left out. */
bool ring_view__next(struct ring_view *view, struct tick_sample *tick);

#endif
