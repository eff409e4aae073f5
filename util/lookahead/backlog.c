// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <sys/eventfd.h>
#include <linux/kernel.h>
#include "util/lookahead/backlog.h"
#include "util/record/synth.h"

#define MAX_QUEUE_BYTES (64 << 20)
/* A record's size has 16 bits. */
#define RECORD_BRANCHES 2720

struct branch_sample {
	struct sample_head head;
	u64 period, nr;
	struct perf_branch_entry entries[RECORD_BRANCHES];
};

int backlog__init(struct backlog *backlog, size_t depth)
{
	backlog->depth = depth;
	pthread_mutex_init(&backlog->lock, NULL);
	backlog->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return backlog->fd < 0 ? error__last() : 0;
}

void backlog__exit(struct backlog *backlog)
{
	if (backlog->fd >= 0)
		close(backlog->fd);
	vec__for_each(&backlog->queue, run)
		free(run->branches);
	vec__for_each(&backlog->spare, branches)
		free(*branches);
	vec__exit(&backlog->queue);
	vec__exit(&backlog->spare);
}

static struct model_branch *backlog__get_buffer(struct backlog *backlog)
{
	size_t size = backlog->depth * sizeof(struct model_branch);

	if (backlog->spare.nr)
		return backlog->spare.v[--backlog->spare.nr];
	/* With room to give it back. */
	if (backlog->nr_buffers * size >= MAX_QUEUE_BYTES ||
	    vec__reserve(&backlog->spare, ++backlog->nr_buffers))
		return NULL;
	return malloc(size);
}

bool backlog__add(struct backlog *backlog, const struct finished_run *run,
		  struct model_branch **branches)
{
	struct model_branch *fresh;
	bool is_long;

	pthread_mutex_lock(&backlog->lock);
	fresh = vec__reserve(&backlog->queue, 1) ? NULL : backlog__get_buffer(backlog);
	if (fresh) {
		backlog->queue.v[backlog->queue.nr] = *run;
		backlog->queue.v[backlog->queue.nr++].branches = *branches;
		*branches = fresh;
	}
	is_long = backlog->queue.nr * backlog->depth * sizeof(*fresh) >= MAX_QUEUE_BYTES / 16;
	pthread_mutex_unlock(&backlog->lock);
	if (is_long)
		eventfd_write(backlog->fd, 1);
	return fresh;
}

/* As one sample or, if no record can hold it, as several that share its period. */
static void write_run(struct recording *rec, const struct finished_run *run)
{
	size_t records = DIV_ROUND_UP(run->nr, RECORD_BRANCHES);
	struct branch_sample sample;

	for (size_t i = 0; i < records; i++) {
		size_t end = run->nr * (i + 1) / records, nr = end - run->nr * i / records;
		const struct model_branch *newest = &run->branches[end - 1];

		sample.head = (struct sample_head){
			.header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
				    offsetof(struct branch_sample, entries) +
					    nr * sizeof(*sample.entries) },
			.id = rec->plan->events.v[0].ids.v[0],
			.ip = newest->to,
			.pid = run->pid,
			.tid = run->tid,
			.time = run->time,
		};
		sample.period = run->period / records;
		sample.nr = nr;
		for (size_t j = 0; j < nr; j++, newest--)
			sample.entries[j] = (struct perf_branch_entry){ .from = newest->from,
									.to = newest->to };
		recording__write(rec, &sample.head.header);
	}
}

void backlog__flush(struct backlog *backlog, u64 earliest)
{
	__typeof__(backlog->queue) runs;
	eventfd_t count;

	eventfd_read(backlog->fd, &count);
	pthread_mutex_lock(&backlog->lock);
	runs = backlog->queue;
	backlog->queue = (__typeof__(runs)){};
	pthread_mutex_unlock(&backlog->lock);

	vec__for_each(&runs, run) {
		run->time = max(run->time, earliest);
		write_run(backlog->rec, run);
		pthread_mutex_lock(&backlog->lock);
		backlog->spare.v[backlog->spare.nr++] = run->branches;
		pthread_mutex_unlock(&backlog->lock);
	}
	vec__exit(&runs);
}

/* Remember @map in place of those that it overlaps. False if it was known. */
static bool is_news(struct task *task, const struct vma *map)
{
	for (size_t i = task->reported.nr; i--;) {
		struct vma *old = &task->reported.v[i];

		if (!memcmp(old, map, offsetof(struct vma, name)))
			return false;
		if (old->start < map->end && map->start < old->end)
			*old = task->reported.v[--task->reported.nr];
	}
	vec__push(&task->reported, *map);
	return true;
}

static void write_mapping(struct recording *rec, struct task *task, struct maps *maps, u64 addr,
			  u64 time)
{
	const struct vma *map = maps__find(maps, addr);
	char name[PATH_MAX];

	if (!map || !(map->flags & VMA_EXEC) || !is_news(task, map))
		return;
	maps__name(maps, map, name);
	synth__mmap(rec, task->pid, time, map, name);
}

void backlog__add_mappings(struct backlog *backlog, struct task *task, struct runner *runner,
			   u64 time)
{
	const struct model_run *run = &runner->run;
	struct recording *rec = backlog->rec;

	if (!task->reported.nr)
		synth__comm(rec, task->pid, task->tid, time);
	vec__for_each(&runner->code.used, page)
		write_mapping(rec, task, &runner->memory.maps, *page, time);
	/* The last target's code has not been read. */
	if (run->nr)
		write_mapping(rec, task, &runner->memory.maps, run->branches[run->nr - 1].to, time);
}
