/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_CALLS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_CALLS_H

/*
 * Undoing what a ptrace stop does to a system call. To the call, a request to stop looks like a
 * signal: one that would block fails with EINTR, or returns what it has moved so far. The first
 * kind is started again. For the second, the thread is made to call again for the rest, and is then
 * given the sum as its result.
 */

#include <pthread.h>
#include "arch/model.h"
#include "util/base/hashmap.h"

/* The threads that have been found in a call that any signal breaks, such as epoll_wait(). */
struct fragile_threads {
	pthread_mutex_t lock;
	struct hashmap seen; /* The keys are the ids of the process and the thread. */
};

/*
 * The kernel discards a signal that a process ignores, unless the thread that it is addressed to is
 * traced. It then wakes another thread. Returns whether, if @tid were traced now, that could
 * interrupt a system call of another thread in a way that the program can see.
 */
bool call__may_interrupt_sibling(struct fragile_threads *fragile, pid_t pid, pid_t tid);
/* The signals that the thread's process ignores, with bit 0 for signal 1. */
u64 call__ignored_signals(pid_t tid);

/* The rest work on a thread in a ptrace stop. */

/* If the stop made a system call fail, have it start again. */
void call__restart(const struct arch_model_ops *ops, pid_t tid);
/* If the thread has just executed a privileged program while traced, have it do so again, and return true. */
bool call__repeat_exec(const struct arch_model_ops *ops, pid_t tid);

/* A transfer that a stop cut short, and that is being finished on the thread's behalf. */
struct transfer {
	struct model_call call; /* as the thread made it; its ->result is the sum so far */
	bool takes_descriptors; /* It is a recvmsg() on a Unix socket, with room for control data. */
	bool is_peeking; /* The call that is under way only looks at the next bytes. */
};

/* If the stop cut a blocking transfer short, make the thread call for the rest, and return true. */
bool transfer__begin(struct transfer *transfer, const struct arch_model_ops *ops, pid_t tid);
/* Call this at each system call stop that follows. Returns false once transfer__end() is due. */
bool transfer__continue(struct transfer *transfer, const struct arch_model_ops *ops, pid_t tid);
/* Put the registers back, with all that was moved as the call's result. */
void transfer__end(const struct transfer *transfer, const struct arch_model_ops *ops, pid_t tid);

#endif
