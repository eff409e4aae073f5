/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_TASK_H
#define AUTOFDO_UTIL_LOOKAHEAD_TASK_H

#include <stdatomic.h>
#include "util/lookahead/maps.h"

/* From /proc/TID/stat. */
struct task_state {
	bool runnable, realtime;
	int cpu; /* where it is queued, or ran last */
	u64 program; /* where its executable is loaded, hashed */
	u64 image; /* changes with each exec */
};

/* From /proc/TID/schedstat. */
struct task_usage {
	u64 runtime; /* in ns; exact only while it is off the CPU */
	u64 turns; /* how often it has been given a CPU */
};

/* A thread that was sampled lately: its open /proc files, and what has been learnt of it. */
struct task {
	atomic_bool busy;
	pid_t pid, tid;
	int stat_fd, usage_fd, maps_fd;
	struct task_state state;

	bool usual_rounding; /* as of its last stop */
	long long sleeps; /* voluntary context switches, as of its last sample */
	VEC(struct vma) reported; /* where we write its mapping records ourselves */
};

/* A fixed number of tasks, so that descriptors and memory stay bounded. Zeroed is empty. */
struct tasks {
	struct task slots[64];
};

/*
 * Take the thread for the caller alone, with its ->state just read. NULL, with errno set, if
 * it is gone, hidden or in another's hands.
 */
struct task *tasks__get(struct tasks *tasks, pid_t pid, pid_t tid);
void task__put(struct task *task);
void tasks__exit(struct tasks *tasks);

/* These return false if the thread is gone. */
bool task__refresh(struct task *task);
bool task__usage(const struct task *task, struct task_usage *usage);
/* The same, for any thread. */
bool task__read_state(pid_t pid, pid_t tid, struct task_state *state);
bool task__read_usage(pid_t pid, pid_t tid, struct task_usage *usage);

/* Open /proc/@pid/task/@tid/@name: a descriptor, or -1. */
int task__open(pid_t pid, pid_t tid, const char *name);

#endif
