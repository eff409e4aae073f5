/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TASK_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TASK_H

/*
 * A sampled thread's files in /proc. The kernel checks permission when they are opened, so the
 * recorder opens them and the sandbox, which could not, reads them.
 */

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

/* From /proc/TID/stat. */
struct task_state {
	bool runnable, realtime;
	bool forked; /* and has not called exec since */
	bool has_siblings; /* other threads share its memory */
	int cpu; /* where it is queued, or ran last */
	u64 user_time, system_time; /* in clock ticks */
	u64 program; /* where its executable is loaded, hashed; hidden from the sandbox */
};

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

/* The files, which stay with the address space that they were opened on, and facts about it. */
struct task_files {
	int fds[NR_TASK_FILES];
	u64 program; /* as in struct task_state */
	u64 robust_list; /* see get_robust_list(2); 0 if it has none yet */
	bool forked;
	bool shares_clock; /* it is in our time namespace */
	struct task_usage usage; /* as the first file was opened */
};

/* 0 or -errno: -EACCES if its memory may not be read. */
int task_files__open(struct task_files *files, pid_t pid, pid_t tid);
void task_files__close(struct task_files *files);

/* A thread that was sampled lately. */
struct task {
	atomic_bool busy;
	pid_t pid, tid;
	struct task_files files;
	struct task_state state;

	bool usual_rounding; /* as of its last stop */
	unsigned int openings;
};

/* A fixed number of tasks, so that descriptors and memory stay bounded. Zeroed is empty. */
struct tasks {
	struct task slots[256];
};

/* Does as task_files__open() does. */
typedef int (*task_opener)(void *ctx, struct task_files *files, pid_t pid, pid_t tid);

/*
 * Take the thread for the caller alone, with its ->state just read. NULL, with errno set, if
 * it is gone, hidden or in another's hands.
 */
struct task *tasks__get(struct tasks *tasks, pid_t pid, pid_t tid, task_opener open, void *ctx);
void task__put(struct task *task);

/* These return false if the thread is gone. */
bool task__usage(const struct task *task, struct task_usage *usage);
bool task__read_state(pid_t pid, pid_t tid, struct task_state *state);
bool task__read_usage(pid_t pid, pid_t tid, struct task_usage *usage);

/* Whether the system lets us read the memory of @tid: 0 or -errno. */
int task__check_access(pid_t tid);
/* A number, never 0, that is the same for threads with the same rights; 0 if it is gone. */
u64 task__owner(pid_t tid);

#endif
