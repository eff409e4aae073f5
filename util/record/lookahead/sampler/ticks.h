/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TICKS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TICKS_H

/*
 * A second, read-only view of a ring buffer. The recorder's main thread consumes the records at
 * its leisure; through a view, others see each one as soon as the kernel has written it.
 */

#include <stddef.h>
#include "util/record/plan/plan.h"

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

/* Zeroed is a view of nothing. */
struct ring_view {
	struct perf_event_mmap_page *control;
	size_t size; /* of the records' area */
	u64 position;
};

/* View the ring buffer of @fd, unless that is -1, from its present end on: 0 or -errno. */
int ring_view__init(struct ring_view *view, int fd);
void ring_view__exit(struct ring_view *view);

/* How much the kernel has written so far. */
u64 ring_view__written(const struct ring_view *view);
/* Copy the next tick. False at the end; ticks that have been overwritten are left out. */
bool ring_view__next(struct ring_view *view, struct tick_sample *tick);
/* Whether one of the latest ticks, which have @nr_regs registers, is of this thread. */
bool ring_view__has_ticked(const struct ring_view *view, unsigned int nr_regs, pid_t pid,
			   pid_t tid);

#endif
