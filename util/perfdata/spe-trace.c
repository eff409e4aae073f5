// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/perfdata/format.h"
#include "util/perfdata/spe-trace.h"

#define NO_TASK ((u32)-1)
#define ANY_CPU ((u32)-1)
/* The first version of AUXTRACE_INFO has two words, and starts with the PMU's type. */
#define INFO_V1_SIZE (2 * sizeof(u64))
/* Later ones have their version and the size of their header before it. */
#define INFO_BEFORE_TYPE (2 * sizeof(u64))

/* The event's config, and config1, which holds the events that a record must have. */
#define CONFIG_BRANCH_FILTER (1ULL << 32)
#define CONFIG_MEMORY_FILTERS (3ULL << 33)
#define EVENT_FILTER_RETIRED 2ULL

/*
 * The processes that ran on one CPU. A chunk of the trace is written when its buffer is half
 * full, which may be long after the context switches that it spans.
 */
struct cpu_history {
	VEC(struct time_slice {
		u64 start;
		u32 pid;
	}) slices;
	size_t current; /* the slice of the latest sample */
};

static bool samples_evenly(const struct perf_event_attr *attr)
{
	return (attr->config & CONFIG_BRANCH_FILTER || !(attr->config & CONFIG_MEMORY_FILTERS)) &&
	       !(attr->config1 & ~EVENT_FILTER_RETIRED) && !attr->config2;
}

void spe_trace__take_info(struct spe_trace *trace, struct datafile *rec, struct cursor *body)
{
	u64 pmu_type;
	u32 kind;

	if (cursor__u32(body, &kind, NULL) || kind != AUXTRACE_ARM_SPE ||
	    cursor__skip(body, sizeof(u32), NULL) ||
	    (cursor__left(body) != INFO_V1_SIZE && cursor__skip(body, INFO_BEFORE_TYPE, NULL)) ||
	    cursor__u64(body, &pmu_type, NULL))
		return;
	for (size_t i = 0; i < rec->events.nr && !trace->present; i++) {
		struct recorded_event *event = &rec->events.v[i];

		if (event->attr.type != pmu_type)
			continue;
		trace->present = event->is_spe = true;
		trace->event = i;
		event->is_selective = !samples_evenly(&event->attr);
	}
}

void spe_trace__take_clock(struct spe_trace *trace, struct cursor *body)
{
	__typeof__(trace->clock) clock = {};
	u8 has_zero, is_short = 0;

	if (cursor__u64(body, &clock.shift, NULL) || cursor__u64(body, &clock.mult, NULL) ||
	    cursor__u64(body, &clock.zero, NULL) || clock.shift >= 64)
		return;
	/* Linux 5.10 added these, for counters of fewer than 64 bits. */
	if (cursor__u64(body, &clock.cycles, NULL) || cursor__u64(body, &clock.mask, NULL) ||
	    cursor__u8(body, &has_zero, NULL) || cursor__u8(body, &is_short, NULL) || !is_short)
		clock.mask = ~0ULL;
	trace->clock = clock;
}

u64 spe_trace__time(const struct spe_trace *trace, const struct datafile *rec,
		    const struct spe_record *record)
{
	const __typeof__(trace->clock) *clock = &trace->clock;
	u64 ticks = clock->cycles + ((record->timestamp - clock->cycles) & clock->mask);
	u64 whole = ticks >> clock->shift, rest = ticks - (whole << clock->shift);

	/* The conversion is to perf's own clock. */
	if (!record->timestamp || !clock->mult || rec->events.v[trace->event].attr.use_clockid)
		return 0;
	return clock->zero + whole * clock->mult + (rest * clock->mult >> clock->shift);
}

static void hashmap__set(struct hashmap *map, u64 key, u64 val)
{
	hashmap__get(map, key, 0)->val = val;
}

void spe_trace__note_thread(struct spe_trace *trace, u32 pid, u32 tid)
{
	hashmap__set(&trace->pid_of_tid, tid, pid);
}

void spe_trace__note_exec(struct spe_trace *trace, u32 pid, u64 time)
{
	hashmap__set(&trace->exec_times, pid, time);
}

void spe_trace__note_switch(struct spe_trace *trace, u32 cpu, u32 pid, u64 time)
{
	struct hashmap_entry *entry = hashmap__get(&trace->cpus, cpu, 0);
	struct cpu_history *history;

	history = entry->ptr = entry->ptr ?: xcalloc(1, sizeof(*history));
	trace->first_pid = trace->first_pid ?: pid + 1;
	trace->several_ran |= trace->first_pid != pid + 1;
	if (history->slices.nr && history->slices.v[history->slices.nr - 1].pid == pid)
		return;
	if (history->current > history->slices.nr / 2) {
		history->slices.nr -= history->current;
		memmove(history->slices.v, history->slices.v + history->current,
			history->slices.nr * sizeof(*history->slices.v));
		history->current = 0;
	}
	vec__push(&history->slices, { time, pid });
}

/* One CPU's samples come in time order. */
static u32 cpu_history__pid_at(struct cpu_history *history, u64 time)
{
	const struct time_slice *slices = history->slices.v;

	while (history->current + 1 < history->slices.nr &&
	       slices[history->current + 1].start <= time)
		history->current++;
	return history->slices.nr && slices[history->current].start <= time ?
		       slices[history->current].pid :
		       NO_TASK;
}

static u32 spe_trace__pid(struct spe_trace *trace, struct datafile *rec,
			  const struct spe_sample *queued)
{
	u32 context = queued->record.context;
	const struct hashmap_entry *entry;

	/* In a pid namespace, the thread's id in the record is not the one that we know it by. */
	entry = context ? hashmap__find(&trace->pid_of_tid, context, 0) : NULL;
	if (entry)
		return entry->val;
	entry = queued->cpu == ANY_CPU ? NULL : hashmap__find(&trace->cpus, queued->cpu, 0);
	if (entry && entry->ptr) {
		rec->spe.guessed += queued->untimed && trace->several_ran;
		return cpu_history__pid_at(entry->ptr, queued->time);
	}
	entry = hashmap__find(&trace->pid_of_tid, queued->tid, 0);
	return entry ? entry->val : queued->tid;
}

void spe_trace__sample(struct spe_trace *trace, struct datafile *rec,
		       const struct spe_sample *queued, struct sample *sample,
		       struct branch_entry *branch)
{
	const struct spe_record *record = &queued->record;
	const struct recorded_event *event = &rec->events.v[trace->event];
	const struct hashmap_entry *exec;

	*sample = (struct sample){
		.event = event,
		.ip = record->ip,
		.time = queued->time,
		.period = event->attr.sample_period,
		.pid = spe_trace__pid(trace, rec, queued),
		.cpumode = record->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	};
	/* It came so late that its process's mappings are those of another program by now. */
	exec = hashmap__find(&trace->exec_times, sample->pid, 0);
	if (exec && queued->time < exec->val)
		sample->pid = NO_TASK;

	if (!record->is_branch || (!record->not_taken && !(record->has & SPE_HAS_TARGET)))
		return;
	*branch = (struct branch_entry){ record->ip, record->not_taken ? 0 : record->target,
					 record->mispredicted };
	sample->branches = branch;
	sample->nr_branches = 1;
}

void spe_trace__exit(struct spe_trace *trace)
{
	hashmap__for_each(&trace->cpus, entry) {
		struct cpu_history *history = entry->ptr;

		if (history)
			vec__exit(&history->slices);
		free(history);
	}
	hashmap__exit(&trace->cpus);
	hashmap__exit(&trace->exec_times);
	hashmap__exit(&trace->pid_of_tid);
}
