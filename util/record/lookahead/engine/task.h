/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_TASK_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_TASK_H

/*
 * A sampled thread's files in /proc. The kernel checks permission when they are opened, so the
 * recorder opens them and the sandbox, which could not, reads them.
 */

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

/* From /proc/TID/stat. */
struct task_state {
	bool runnable, realtime;
	bool forked; /* it was made by a fork, and has not called exec since */
	bool has_siblings; /* other threads share its memory */
	int cpu; /* where it is queued, or ran last */
	u64 user_time, system_time; /* in clock ticks */
	u64 children_faults; /* This grows with each child that the process collects. */
	u64 program; /* a hash of the addresses at which its executable is loaded */
};

/* Return the thread's CPU time over its time in user mode, or 1 if it is too young to tell. */
double task_state__kernel_factor(const struct task_state *state);

/* From /proc/TID/schedstat. */
struct task_usage {
	u64 runtime; /* in ns; exact only while it is off the CPU */
	u64 turns; /* how often it has been given a CPU */
};

enum task_file {
	TASK_SCHEDSTAT,
	TASK_STAT,
	TASK_MAPS,
	TASK_PAGEMAP,
	TASK_MEM,
	NR_TASK_FILES
};

/* A thread's open files. They stay with the address space that they were opened on. */
struct task {
	pid_t pid, tid;
	int fds[NR_TASK_FILES];
	struct task_state state;
	u64 owner; /* a hash, never 0, of its user, group, capabilities and PID namespace */
	u64 robust_list; /* see get_robust_list(2); 0 if it has none yet */
	bool shares_clock; /* it is in our time namespace */
};

/* Returns 0 or -errno, which is -EACCES if the thread's memory may not be read. */
int task__open(struct task *task, pid_t pid, pid_t tid);
void task__close(struct task *task);
/* Read ->state again. Returns false if the thread has exited, or has called exec. */
bool task__refresh(struct task *task);

/* These return false if the thread is gone. */
bool task__usage(const struct task *task, struct task_usage *usage);
bool task__read_state(pid_t pid, pid_t tid, struct task_state *state);
bool task__read_usage(pid_t pid, pid_t tid, struct task_usage *usage);

/* Whether the system lets us read the memory of @tid: 0 or -errno. */
int task__check_access(pid_t tid);

#endif
