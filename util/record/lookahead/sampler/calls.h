/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_CALLS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_CALLS_H

/*
 * Undoing what a ptrace stop does to a system call. To the call, a request to stop looks like a
 * signal: one that would block fails with EINTR, or returns what it has moved so far. The first
 * kind is started again. transfers.h deals with the second.
 */

#include <pthread.h>
#include <seccomp.h>
#include "arch/model.h"
#include "util/base/hashmap.h"
#include "util/record/lookahead/engine/task.h"

/* libseccomp gives a call that this architecture lacks a number that no call has. */
#define CALL SCMP_SYS

/* The threads that have been found in a call that any signal breaks, such as epoll_wait(). */
struct fragile_threads {
	pthread_mutex_t lock;
	struct hashmap seen; /* The keys are the ids of the process and the thread. */
	struct hashmap collected; /* when each process was first seen with each ->children_faults */
};

/*
 * The kernel discards a signal that a process ignores, unless the thread that it is addressed to is
 * traced. It then wakes another thread. Returns whether, if @tid were traced now, that could
 * interrupt a system call of another thread in a way that the program can see.
 */
bool call__may_interrupt_sibling(struct fragile_threads *fragile, pid_t pid, pid_t tid,
				 const struct task_state *state);
/* The signals that the thread's process ignores, with bit 0 for signal 1. */
u64 call__ignored_signals(pid_t tid);

/* The rest work on a thread in a ptrace stop. */

/* If the stop made a system call fail, have it start again. */
void call__restart(const struct arch_model_ops *ops, pid_t tid);
/* If the thread has just executed a privileged program while traced, have it do so again, and return true. */
bool call__repeat_exec(const struct arch_model_ops *ops, pid_t tid);
/* Read the word at @addr in the thread's memory. */
bool call__peek(pid_t tid, u64 addr, u64 *word);

#endif
