/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TASKS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TASKS_H

/* A cache of the open files of the threads that were sampled lately. All samplers share it. */

#include <stdatomic.h>
#include "util/record/lookahead/engine/task.h"

struct tasks {
	size_t nr_slots;
	struct task_slot {
		struct task task;
		atomic_bool busy;
		unsigned int openings; /* how often this thread's files have been opened */
	} slots[256];
};

/* @tasks starts zeroed. It uses at most a quarter of the process's descriptors. */
void tasks__init(struct tasks *tasks);
void tasks__exit(struct tasks *tasks);

/*
 * Reserve the thread for the caller until task__put(), with its ->state just read. Returns NULL and
 * sets errno if it is gone, may not be read, or is reserved by another sampler.
 */
struct task *tasks__get(struct tasks *tasks, pid_t pid, pid_t tid);
void task__put(struct task *task);

#endif
