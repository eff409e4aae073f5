// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/record/lookahead/sampler/tasks.h"

/* A thread has no list of robust mutexes in its first moments, and in some runtimes never. */
#define MAX_OPENINGS 3

void tasks__init(struct tasks *tasks)
{
	size_t affordable = sysconf(_SC_OPEN_MAX) / 4 / NR_TASK_FILES + 1;

	tasks->nr_slots = min(affordable, (size_t)ARRAY_SIZE(tasks->slots));
}

void tasks__exit(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->nr_slots; i++)
		task__close(&tasks->slots[i].task);
}

struct task *tasks__get(struct tasks *tasks, pid_t pid, pid_t tid)
{
	struct task_slot *slot = &tasks->slots[tid % tasks->nr_slots];
	struct task *task = &slot->task;
	bool known;
	int ret;

	errno = EBUSY;
	if (atomic_exchange(&slot->busy, true))
		return NULL;
	known = task->tid == tid && task__refresh(task);
	if (known && (task->robust_list || slot->openings >= MAX_OPENINGS))
		return task;

	task__close(task);
	slot->openings = known ? slot->openings + 1 : 1;
	ret = task__open(task, pid, tid);
	if (!ret)
		return task;
	task__put(task);
	errno = -ret;
	return NULL;
}

void task__put(struct task *task)
{
	container_of(task, struct task_slot, task)->busy = false;
}
