// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/kernel.h>
#include "util/lookahead/report.h"
#include "util/record/synth.h"

/* A record's size has 16 bits. */
#define RECORD_BRANCHES 2720

struct branch_sample {
	struct sample_head head;
	u64 period, nr;
	struct perf_branch_entry entries[RECORD_BRANCHES];
};

void report__run(struct recording *rec, const struct task *task, const struct model_run *run,
		 u64 time, u64 period)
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
			.pid = task->pid,
			.tid = task->tid,
			.time = time,
		};
		sample.period = period / records;
		sample.nr = nr;
		for (size_t j = 0; j < nr; j++, newest--)
			sample.entries[j] = (struct perf_branch_entry){ .from = newest->from,
									.to = newest->to };
		recording__write(rec, &sample.head.header);
	}
}

/* Remember @map in place of those that it overlaps. False if it was known. */
static bool is_news(struct task *task, const struct mapping *map)
{
	for (size_t i = task->reported.nr; i--;) {
		struct mapping *old = &task->reported.v[i];

		if (!memcmp(old, map, offsetof(struct mapping, name)))
			return false;
		if (old->start < map->end && map->start < old->end)
			*old = task->reported.v[--task->reported.nr];
	}
	vec__push(&task->reported, *map);
	return true;
}

static void report__mapping(struct recording *rec, struct task *task, struct maps *maps, u64 addr,
			    u64 time)
{
	const struct mapping *map = maps__find(maps, addr);
	char line[PATH_MAX + 128];
	int len;

	if (!map || !(map->flags & MAPPING_EXEC) || !is_news(task, map))
		return;
	len = sprintf(line, "%" PRIx64 "-%" PRIx64 " r%cx%c %" PRIx64 " %x:%x %" PRIu64 " ",
		      map->start, map->end, map->flags & MAPPING_WRITE ? 'w' : '-',
		      map->flags & MAPPING_SHARED ? 's' : 'p', map->offset, map->major, map->minor,
		      map->inode);
	maps__name(maps, map, line + len);
	synth__mmap(rec, task->pid, time, line);
}

void report__mappings(struct recording *rec, struct task *task, struct runner *runner, u64 time)
{
	const struct model_run *run = &runner->run;

	if (!task->reported.nr)
		synth__comm(rec, task->pid, task->tid, time, false);
	vec__for_each(&runner->code.used, page)
		report__mapping(rec, task, &runner->memory.maps, *page, time);
	/* The last target's code has not been read. */
	if (run->nr)
		report__mapping(rec, task, &runner->memory.maps, run->branches[run->nr - 1].to,
				time);
}
