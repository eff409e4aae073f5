// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <linux/kernel.h>
#include "util/base/file.h"
#include "util/base/hashmap.h"
#include "util/record/lookahead/engine/task.h"

#define PF_FORKNOEXEC 0x40

/* By their numbers in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_FLAGS = 9,
	STAT_CHILDREN_FAULTS = 11,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME,
	STAT_THREADS = 20,
	STAT_START_CODE = 26,
	STAT_END_CODE,
	STAT_PROCESSOR = 39,
	STAT_POLICY = 41,
};

static int open_file(pid_t pid, pid_t tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_line(int fd, char *line, size_t size)
{
	ssize_t got = pread(fd, line, size - 1, 0);

	line[max(got, (ssize_t)0)] = '\0';
	return got > 0;
}

static bool read_state(int fd, struct task_state *state)
{
	const char *fields[STAT_POLICY + 1];
	char line[1024], *at;
	int policy;

	/* The name, which comes before the state, may hold anything. */
	at = read_line(fd, line, sizeof(line)) ? strrchr(line, ')') : NULL;
	for (int i = STAT_STATE; at && i <= STAT_POLICY; i++) {
		at = strchr(at, ' ');
		fields[i] = at ? ++at : NULL;
	}
	if (!at)
		return false;
	policy = atoi(fields[STAT_POLICY]);
	state->runnable = *fields[STAT_STATE] == 'R';
	state->realtime = policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
	state->cpu = atoi(fields[STAT_PROCESSOR]);
	state->program = hash_pair(atoll(fields[STAT_START_CODE]), atoll(fields[STAT_END_CODE]));
	state->forked = atoll(fields[STAT_FLAGS]) & PF_FORKNOEXEC;
	state->has_siblings = atoi(fields[STAT_THREADS]) > 1;
	state->children_faults = atoll(fields[STAT_CHILDREN_FAULTS]);
	state->user_time = atoll(fields[STAT_USER_TIME]);
	state->system_time = atoll(fields[STAT_SYSTEM_TIME]);
	return true;
}

static bool read_usage(int fd, struct task_usage *usage)
{
	char line[128];
	const char *last = read_line(fd, line, sizeof(line)) ? strrchr(line, ' ') : NULL;

	if (last)
		*usage = (struct task_usage){ .runtime = atoll(line), .turns = atoll(last) };
	return last;
}

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

bool task__read_state(pid_t pid, pid_t tid, struct task_state *state)
{
	int fd = open_file(pid, tid, "stat");
	bool alive = read_state(fd, state);

	close_if_open(&fd);
	return alive;
}

bool task__read_usage(pid_t pid, pid_t tid, struct task_usage *usage)
{
	int fd = open_file(pid, tid, "schedstat");
	bool alive = read_usage(fd, usage);

	close_if_open(&fd);
	return alive;
}

bool task__usage(const struct task *task, struct task_usage *usage)
{
	return read_usage(task->fds[TASK_SCHEDSTAT], usage);
}

/* 0 if the kernel has no namespaces of that kind. */
static u64 namespace_of(pid_t tid, const char *kind)
{
	char path[64];
	struct stat st;

	snprintf(path, sizeof(path), "/proc/%d/ns/%s", tid, kind);
	return stat(path, &st) ? 0 : st.st_ino;
}

static u64 owner_of(pid_t tid)
{
	static const char *const keys[] = { "\nUid:", "\nGid:", "\nCapPrm:" };
	char *status = file__read_text("/proc/%d/status", tid);
	u64 owner = namespace_of(tid, "pid");

	if (!status)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		for (const char *at = strstr(status, keys[i]); at && *++at && *at != '\n';)
			owner = hash_pair(owner, *at);
	free(status);
	return owner | 1;
}

int task__open(struct task *task, pid_t pid, pid_t tid)
{
	static const char *const names[] = { [TASK_SCHEDSTAT] = "schedstat",
					     [TASK_STAT] = "stat",
					     [TASK_MAPS] = "maps",
					     [TASK_PAGEMAP] = "pagemap",
					     [TASK_MEM] = "mem" };
	size_t size;

	*task = (struct task){ .pid = pid, .tid = tid };
	memset(task->fds, 0xff, sizeof(task->fds));
	for (size_t i = 0; i < NR_TASK_FILES; i++) {
		int ret = 0;

		task->fds[i] = open_file(pid, tid, names[i]);
		if (task->fds[i] < 0)
			ret = errno == EPERM ? -EACCES : error__last();
		/* The state comes before the memory, so that an exec in between is noticed. */
		else if (i == TASK_STAT && !read_state(task->fds[i], &task->state))
			ret = -ESRCH;
		if (ret) {
			task__close(task);
			return ret;
		}
	}
	task->owner = owner_of(tid);
	task->shares_clock = namespace_of(tid, "time") == namespace_of(getpid(), "time");
	syscall(SYS_get_robust_list, tid, &task->robust_list, &size);
	return 0;
}

void task__close(struct task *task)
{
	for (size_t i = 0; task->tid && i < NR_TASK_FILES; i++)
		close_if_open(&task->fds[i]);
	task->tid = 0;
}

bool task__refresh(struct task *task)
{
	const off_t nowhere = 1ULL << 62;
	bool forked = task->state.forked;
	char byte;

	/* An address space that is gone reads as empty. That of a vfork() lives on in the parent. */
	return read_state(task->fds[TASK_STAT], &task->state) && task->state.forked == forked &&
	       pread(task->fds[TASK_MEM], &byte, 1, nowhere);
}

int task__check_access(pid_t tid)
{
	struct task task;
	int ret = task__open(&task, tid, tid);

	task__close(&task);
	/* A main thread that has exited has no memory, though its process has. */
	return ret == -ESRCH ? 0 : ret;
}

double task_state__kernel_factor(const struct task_state *state)
{
	/* The kernel's account means little below a few of its clock ticks. */
	if (state->user_time + state->system_time < 10)
		return 1;
	return 1 + (double)state->system_time / (state->user_time + 1);
}
