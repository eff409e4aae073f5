// SPDX-License-Identifier: GPL-2.0
#include "util/record/session/filter.h"

/* Beyond this much waiting, order is given up for the sake of memory. */
#define QUEUE_LIMIT (64 << 20)

static bool filter__has(const struct filter *filter, pid_t pid, pid_t tid)
{
	return hashmap__find(&filter->tasks, tid, 0) || pid_list__has(&filter->target->pids, pid);
}

static void filter__add(struct filter *filter, pid_t pid, pid_t tid)
{
	hashmap__get(&filter->tasks, tid, 0)->val = pid;
}

/* Whichever thread of @pid has called exec now has the main thread's id. */
static void filter__exec(struct filter *filter, pid_t pid)
{
	if (pid == filter->awaited) {
		filter->awaited = 0;
		filter__add(filter, pid, pid);
		return;
	}
	if (hashmap__find(&filter->tasks, pid, 0))
		return;
	hashmap__for_each(&filter->tasks, task)
		if (task->val == (u64)pid) {
			hashmap__remove(&filter->tasks, task->a, 0);
			filter__add(filter, pid, pid);
			return;
		}
}

static int filter__deliver(void *ctx, void *record, size_t size __maybe_unused,
			   struct error *err __maybe_unused)
{
	const struct sample_head *sample = record;
	const union perf_event *event = record;
	struct filter *filter = ctx;
	bool keep = false;

	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		keep = filter__has(filter, sample->pid, sample->tid);
		break;
	case PERF_RECORD_FORK:
		keep = filter__has(filter, event->fork.ppid, event->fork.ptid);
		hashmap__remove(&filter->tasks, event->fork.tid, 0);
		if (keep)
			filter__add(filter, event->fork.pid, event->fork.tid);
		break;
	case PERF_RECORD_EXIT:
		keep = filter__has(filter, event->fork.pid, event->fork.tid);
		hashmap__remove(&filter->tasks, event->fork.tid, 0);
		break;
	case PERF_RECORD_COMM:
		if (event->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			filter__exec(filter, event->comm.pid);
		keep = filter__has(filter, event->comm.pid, event->comm.tid);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		keep = filter__has(filter, event->mmap.pid, event->mmap.tid);
		break;
	case PERF_RECORD_LOST:
		/* Its trailer names whichever task was running. */
		recording__synthesize(filter->rec, PERF_RECORD_LOST, 0, &event->lost.id,
				      2 * sizeof(u64), -1, -1, 0);
		break;
	}
	if (keep)
		recording__write(filter->rec, record);
	return 0;
}

/* Add the threads of the processes that run already. */
static void filter__add_running(struct filter *filter)
{
	pid_list pids = {}, tids = {};

	target__processes(filter->target, &pids);
	vec__for_each(&pids, pid) {
		tids.nr = 0;

		task__list(*pid, &tids);
		vec__for_each(&tids, tid)
			filter__add(filter, *pid, *tid);
	}
	vec__exit(&tids);
	vec__exit(&pids);
}

void filter__init(struct filter *filter, const struct target *target, struct recording *rec)
{
	*filter = (struct filter){
		.order = { .deliver = filter__deliver, .ctx = filter, .limit = QUEUE_LIMIT },
		.rec = rec,
		.target = target,
		.awaited = target->delayed ? 0 : target->workload,
	};
	if (!filter->awaited)
		filter__add_running(filter);
	vec__for_each(&target->tids, tid)
		filter__add(filter, task__status(*tid, "Tgid", 10), *tid);
}

void filter__exit(struct filter *filter)
{
	order__exit(&filter->order);
	hashmap__exit(&filter->tasks);
}

int filter__push(struct filter *filter, const struct perf_event_attr *attr,
		 const struct perf_event_header *record, struct error *err)
{
	return order__push(&filter->order, record__time(record, attr), record, record->size, err);
}
