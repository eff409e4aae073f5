/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_BACKLOG_H
#define AUTOFDO_UTIL_LOOKAHEAD_BACKLOG_H

#include "util/lookahead/runner.h"
#include "util/lookahead/task.h"
#include "util/record/recording.h"

/* Runs as perf.data records. These hold code addresses only: no registers, and no data. */

#define BACKLOG_SAMPLE_TYPE (PLAN_SAMPLE_TYPE | PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK)

struct finished_run {
	pid_t pid, tid;
	u64 time, period;
	size_t nr;
	struct model_branch *branches;
};

/* Workers only queue their runs, so that the program need not wait while they are written. */
struct backlog {
	struct recording *rec; /* set it before the first run */
	int fd; /* readable when the queue has grown long */

	size_t depth;
	pthread_mutex_t lock;
	VEC(struct finished_run) queue;
	VEC(struct model_branch *) spare;
	size_t nr_buffers;
};

/* @backlog starts zeroed. 0 or -errno; exit also after a failure. */
int backlog__init(struct backlog *backlog, size_t depth);
void backlog__exit(struct backlog *backlog);

/*
 * Queue @run with the branches in *@branches, a buffer from malloc() for ->depth of them, which
 * is exchanged for another. False if there is no room.
 */
bool backlog__add(struct backlog *backlog, const struct finished_run *run,
		  struct model_branch **branches);
/* Write the queued runs, as of no time before @earliest. */
void backlog__flush(struct backlog *backlog, u64 earliest);
/* Where the kernel writes none: records for those of the last run's mappings that are new. */
void backlog__add_mappings(struct backlog *backlog, struct task *task, struct runner *runner,
			   u64 time);

#endif
