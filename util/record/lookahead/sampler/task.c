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
#include "util/record/lookahead/sampler/task.h"

#define PF_FORKNOEXEC 0x40
/* A thread has no list of robust mutexes in its first moments, and in some runtimes never. */
#define MAX_OPENINGS 3

/* By their numbers in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_FLAGS = 9,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME,
	STAT_THREADS = 20,
	STAT_START_CODE = 26,
	STAT_END_CODE,
	STAT_PROCESSOR = 39,
	STAT_POLICY = 41,
};

static int task__open(pid_t pid, pid_t tid, const char *name)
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
	return read_usage(task->files.fds[TASK_SCHEDSTAT], usage);
}

/* 0 if the kernel has no namespaces of that kind. */
static u64 namespace_of(pid_t tid, const char *kind)
{
	char path[64];
	struct stat st;

	snprintf(path, sizeof(path), "/proc/%d/ns/%s", tid, kind);
	return stat(path, &st) ? 0 : st.st_ino;
}

u64 task__owner(pid_t tid)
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

int task_files__open(struct task_files *files, pid_t pid, pid_t tid)
{
	static const char *const names[] = { [TASK_SCHEDSTAT] = "schedstat",
					     [TASK_STAT] = "stat",
					     [TASK_MAPS] = "maps",
					     [TASK_PAGEMAP] = "pagemap",
					     [TASK_MEM] = "mem" };
	struct task_state state = {};
	int ret = 0;
	size_t size;

	*files = (struct task_files){};
	for (size_t i = 0; i < NR_TASK_FILES; i++) {
		files->fds[i] = ret ? -1 : task__open(pid, tid, names[i]);
		if (!ret && files->fds[i] < 0)
			ret = error__last();
		/* The state comes before the memory, so that an exec in between is noticed. */
		if (!ret && ((i == TASK_SCHEDSTAT && !read_usage(files->fds[i], &files->usage)) ||
			     (i == TASK_STAT && !read_state(files->fds[i], &state))))
			ret = -ESRCH;
	}
	if (ret) {
		task_files__close(files);
		return ret == -EPERM ? -EACCES : ret;
	}
	files->program = state.program;
	files->forked = state.forked;
	files->shares_clock = namespace_of(tid, "time") == namespace_of(getpid(), "time");
	syscall(SYS_get_robust_list, tid, &files->robust_list, &size);
	return 0;
}

int task__check_access(pid_t tid)
{
	struct task_files files;
	int ret = task_files__open(&files, tid, tid);

	task_files__close(&files);
	/* A main thread that has exited has no memory, though its process has. */
	return ret == -ESRCH ? 0 : ret;
}

void task_files__close(struct task_files *files)
{
	for (size_t i = 0; i < NR_TASK_FILES; i++)
		close_if_open(&files->fds[i]);
}

/* Read the state, and tell whether the files are still those of the thread's address space. */
static bool task__is_current(struct task *task)
{
	const off_t nowhere = 1ULL << 62;
	char byte;

	/* An address space that is gone reads as empty. That of a vfork() lives on in the parent. */
	return read_state(task->files.fds[TASK_STAT], &task->state) &&
	       task->state.forked == task->files.forked &&
	       pread(task->files.fds[TASK_MEM], &byte, 1, nowhere);
}

static void task__close(struct task *task)
{
	if (task->tid)
		task_files__close(&task->files);
	task->tid = 0;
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

struct task *tasks__get(struct tasks *tasks, pid_t pid, pid_t tid, task_opener open, void *ctx)
{
	struct task *task = &tasks->slots[tid % ARRAY_SIZE(tasks->slots)];
	bool known;
	int ret;

	errno = EBUSY;
	if (!task__take(task))
		return NULL;
	known = task->tid == tid && task__is_current(task);
	if (known && (task->files.robust_list || task->openings >= MAX_OPENINGS))
		return task;

	task__close(task);
	task->openings = known ? task->openings + 1 : 1;
	task->usual_rounding &= known;
	ret = open(ctx, &task->files, pid, tid);
	if (!ret) {
		task->pid = pid;
		task->tid = tid;
		if (read_state(task->files.fds[TASK_STAT], &task->state))
			return task;
	}
	task__put(task);
	if (ret == -EMFILE)
		tasks__close_idle(tasks);
	errno = ret ? -ret : ESRCH;
	return NULL;
}
