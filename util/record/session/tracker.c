// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <perf/event.h>
#include "util/base/clock.h"
#include "util/record/session/tracker.h"

/* A task is forgotten when two sweeps have found it gone. Its samples are written by then. */
#define SWEEP_NS (2 * NSEC_PER_SEC)
#define QUEUE_LIMIT (16 << 20)

/* A thread. A main thread has its process's mappings too, and -1 has the kernel's. */
struct tracked_task {
	/* Whole records in the order of their effect: at most one name, and mappings. */
	VEC(char) records;
	bool gone;
};

#define tracked_task__for_each_record(task, event)                            \
	for (union perf_event *event = (void *)(task)->records.v;             \
	     event && (char *)event < (task)->records.v + (task)->records.nr; \
	     event = (void *)event + event->header.size)

static void tracked_task__delete(struct tracked_task *task)
{
	if (task)
		vec__exit(&task->records);
	free(task);
}

static struct tracked_task *tracker__find(const struct tracker *tracker, u32 id)
{
	const struct hashmap_entry *entry = hashmap__find(&tracker->by_id, id, 0);

	return entry ? entry->ptr : NULL;
}

static struct tracked_task *tracker__get(struct tracker *tracker, u32 id)
{
	struct hashmap_entry *entry = hashmap__get(&tracker->by_id, id, 0);

	if (!entry->ptr)
		entry->ptr = xcalloc(1, sizeof(struct tracked_task));
	return entry->ptr;
}

/*
 * Whether a reader that sees @new has no use for @old. Anonymous memory does not replace the
 * file beneath it, since it may be a copy of that file's code on huge pages.
 */
static bool replaces(const union perf_event *new, const union perf_event *old)
{
	if (new->header.type != old->header.type)
		return false;
	if (new->header.type == PERF_RECORD_COMM)
		return true;
	if (old->mmap.start < new->mmap.start ||
	    old->mmap.start + old->mmap.len > new->mmap.start + new->mmap.len)
		return false;
	return new->header.type == PERF_RECORD_MMAP ||
	       new->header.misc &PERF_RECORD_MISC_MMAP_BUILD_ID ||
	       !strcmp(new->mmap2.filename, old->mmap2.filename);
}

static void tracked_task__keep(struct tracked_task *task, const union perf_event *event)
{
	size_t kept = 0;

	for (size_t pos = 0, size; pos < task->records.nr; pos += size) {
		const union perf_event *old = (const void *)(task->records.v + pos);

		size = old->header.size;
		if (replaces(event, old))
			continue;
		if (kept != pos)
			memmove(task->records.v + kept, old, size);
		kept += size;
	}
	task->records.nr = kept;
	task->gone = false;
	vec__append(&task->records, (const char *)event, event->header.size);
}

/* The new task has its parent's name and, if it is a process, its mappings. */
static void tracker__fork(struct tracker *tracker, const struct perf_record_fork *fork)
{
	struct tracked_task *child = tracker__get(tracker, fork->tid);
	const struct tracked_task *parent = tracker__find(tracker, fork->ppid);

	if (!parent || child == parent)
		return;
	child->records.nr = 0;
	child->gone = false;
	tracked_task__for_each_record(parent, event)
		if (fork->pid == fork->tid || event->header.type == PERF_RECORD_COMM)
			vec__append(&child->records, (const char *)event, event->header.size);
	/* Names and mappings both start with these two. */
	tracked_task__for_each_record(child, event) {
		event->comm.pid = fork->pid;
		event->comm.tid = fork->tid;
	}
}

static int tracker__apply(void *ctx, void *record, size_t size __maybe_unused,
			  struct error *err __maybe_unused)
{
	union perf_event *event = record;
	bool is_name = event->header.type == PERF_RECORD_COMM;
	struct tracked_task *task;

	if (event->header.type == PERF_RECORD_FORK) {
		tracker__fork(ctx, &event->fork);
		return 0;
	}
	task = tracker__get(ctx, is_name ? event->comm.tid : event->mmap.pid);
	if (is_name && event->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		task->records.nr = 0;
		event->header.misc &= ~PERF_RECORD_MISC_COMM_EXEC;
	}
	tracked_task__keep(task, event);
	return 0;
}

void tracker__init(struct tracker *tracker)
{
	*tracker = (struct tracker){
		.order = { .deliver = tracker__apply, .ctx = tracker, .limit = QUEUE_LIMIT },
	};
}

void tracker__exit(struct tracker *tracker)
{
	hashmap__for_each(&tracker->by_id, entry)
		tracked_task__delete(entry->ptr);
	hashmap__exit(&tracker->by_id);
	order__exit(&tracker->order);
}

bool tracker__wants(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2 ||
	       record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK;
}

int tracker__add(struct tracker *tracker, const struct perf_event_header *record, u64 time,
		 struct error *err)
{
	return order__push(&tracker->order, time, record, record->size, err);
}

/* Exit records would not do: they can be lost, and without perf_event_open there are none. */
static void tracker__sweep(struct tracker *tracker)
{
	VEC(u32) dead = {};

	hashmap__for_each(&tracker->by_id, entry) {
		struct tracked_task *task = entry->ptr;
		pid_t id = entry->a;
		bool gone = id > 0 && kill(id, 0) && errno == ESRCH;

		if (!task || (gone && task->gone))
			vec__push(&dead, id);
		else
			task->gone = gone;
	}
	vec__for_each(&dead, id) {
		tracked_task__delete(tracker__find(tracker, *id));
		hashmap__remove(&tracker->by_id, *id, 0);
	}
	vec__exit(&dead);
}

int tracker__end_round(struct tracker *tracker, struct error *err)
{
	int ret = order__round(&tracker->order, err);

	if (ret || clock__now() < tracker->next_sweep)
		return ret;
	tracker__sweep(tracker);
	tracker->next_sweep = clock__now() + SWEEP_NS;
	return 0;
}

/*
 * The records keep their times. Those that have taken effect are older than any sample to come,
 * and those that still wait are sorted among the samples by the reader.
 */
void tracker__replay(const struct tracker *tracker, void (*write)(void *ctx, const void *record),
		     void *ctx)
{
	hashmap__for_each(&tracker->by_id, entry) {
		const struct tracked_task *task = entry->ptr;

		if (task)
			tracked_task__for_each_record(task, event)
				write(ctx, event);
	}
	order__peek(&tracker->order, write, ctx);
}
