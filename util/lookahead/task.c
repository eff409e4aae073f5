// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/lookahead/task.h"

/* By their numbers in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_START_TIME = 22,
	STAT_START_CODE = 26,
	STAT_END_CODE,
	STAT_START_STACK,
	STAT_PROCESSOR = 39,
	STAT_POLICY = 41,
};

int task__open(pid_t pid, pid_t tid, const char *name)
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
	state->image = state->program ^
		       hash_pair(atoll(fields[STAT_START_STACK]), atoll(fields[STAT_START_TIME]));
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
	int fd = task__open(pid, tid, "stat");
	bool alive = read_state(fd, state);

	close_if_open(&fd);
	return alive;
}

bool task__read_usage(pid_t pid, pid_t tid, struct task_usage *usage)
{
	int fd = task__open(pid, tid, "schedstat");
	bool alive = read_usage(fd, usage);

	close_if_open(&fd);
	return alive;
}

bool task__usage(const struct task *task, struct task_usage *usage)
{
	return read_usage(task->usage_fd, usage);
}

bool task__refresh(struct task *task)
{
	u64 image = task->state.image;

	if (!read_state(task->stat_fd, &task->state))
		return false;
	if (task->maps_fd >= 0 && task->state.image == image)
		return true;
	/* An open maps file stays with the address space that it was opened on. */
	close_if_open(&task->maps_fd);
	task->maps_fd = task__open(task->pid, task->tid, "maps");
	task->usual_rounding = false;
	task->reported.nr = 0;
	return task->maps_fd >= 0;
}

static void task__close(struct task *task)
{
	if (task->tid) {
		close_if_open(&task->stat_fd);
		close_if_open(&task->usage_fd);
		close_if_open(&task->maps_fd);
	}
	task->tid = 0;
}

static bool task__reopen(struct task *task, pid_t pid, pid_t tid)
{
	task__close(task);
	task->pid = pid;
	task->tid = tid;
	task->sleeps = 0;
	task->maps_fd = -1;
	task->stat_fd = task__open(pid, tid, "stat");
	task->usage_fd = task__open(pid, tid, "schedstat");
	return task->stat_fd >= 0 && task->usage_fd >= 0;
}

static bool task__take(struct task *task)
{
	return !atomic_exchange(&task->busy, true);
}

void task__put(struct task *task)
{
	task->busy = false;
}

static void tasks__close_idle(struct tasks *tasks)
{
	for (struct task *task = tasks->slots; task < tasks->slots + ARRAY_SIZE(tasks->slots);
	     task++) {
		if (task__take(task)) {
			task__close(task);
			task__put(task);
		}
	}
}

struct task *tasks__get(struct tasks *tasks, pid_t pid, pid_t tid)
{
	struct task *task = &tasks->slots[tid % ARRAY_SIZE(tasks->slots)];
	int cause;

	errno = EBUSY;
	if (!task__take(task))
		return NULL;
	if ((task->tid == tid || task__reopen(task, pid, tid)) && task__refresh(task))
		return task;
	cause = errno;
	task__close(task);
	task__put(task);
	if (cause == EMFILE)
		tasks__close_idle(tasks);
	errno = cause;
	return NULL;
}

void tasks__exit(struct tasks *tasks)
{
	for (size_t i = 0; i < ARRAY_SIZE(tasks->slots); i++) {
		task__close(&tasks->slots[i]);
		vec__exit(&tasks->slots[i].reported);
	}
}
