/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_RESTARTS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_RESTARTS_H

/*
 * In floating-point code, most ticks fall where a branch is about to depend on the vector registers,
 * which a sample lacks. A few fall where nothing in those registers matters any more. If the run from
 * such an instruction soon comes back to it, it is a restart point for all the code on the way. A tick
 * in that code then only sets a hardware breakpoint there, and the run starts from that one's sample.
 */

#include <pthread.h>
#include <linux/perf_event.h>
#include "util/record/lookahead/sandbox/channel.h"

/* A breakpoint's sample has this period, which no tick has. */
#define RESTART_PERIOD 1

/* Initialize the lock, and zero the rest. The tables are indexed by hashes, and may forget. */
struct restarts {
	pthread_mutex_t lock;
	double need; /* the share of recent runs that ended at once, or would have */
	u64 least_wait; /* the least CPU time that a thread took to give a sample at a point, in ns */
	struct restart_region {
		u64 key; /* a hash of the program and of the address of a short stretch of code */
		u64 point; /* the restart point for it, or 0 */
		bool has_failed; /* A run from there has ended at once. */
	} regions[4096];
	s8 scores[1 << 16]; /* It is positive for an instruction from which runs mostly go far. */
};

/* Learn from @run, which ended at once for want of the vector registers. */
void restarts__add_failure(struct restarts *restarts, const struct queued_run *run);
/* Learn from any other @run, with its @branches. */
void restarts__add_run(struct restarts *restarts, const struct queued_run *run,
		       const struct model_branch *branches);
/* Return the restart point to use for a tick at @ip, or 0 to run from the tick. This never waits. */
u64 restarts__find(struct restarts *restarts, u64 program, u64 ip);

/* A breakpoint at a restart point. */
struct restart {
	u64 program, point;
	int fd; /* This is -1 if it is not set. */
};

/*
 * Have @tid give one sample when it next reaches the point on @cpu. The sample is like those of
 * @timer, and goes to the ring buffer of @ring_fd. Returns whether that could be set up.
 */
bool restart__arm(struct restart *restart, pid_t tid, int cpu, const struct perf_event_attr *timer,
		  int ring_fd);
/* Take the breakpoint of @restart away, and learn from how long it waited. This never waits. */
void restarts__disarm(struct restarts *restarts, const struct restart *restart);

#endif
