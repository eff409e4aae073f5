// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/perfdata/format.h"
#include "util/perfdata/spe-decoder.h"
#include "util/record/session/spe-recording.h"

/* The trace is stored in chunks of at most this size, so that a file can be cut after any. */
#define CHUNK_SIZE (32 << 10)

/* How the other records of such a recording end. */
struct trailer {
	u32 pid, tid;
	u64 time;
	u32 cpu, reserved;
	u64 id;
};

/* The kernel changes these fields between two changes of ->lock. */
static void read_clock(struct perf_record_time_conv *clock,
		       const volatile struct perf_event_mmap_page *page)
{
	u32 lock;

	do {
		lock = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		*clock = (struct perf_record_time_conv){
			.time_shift = page->time_shift,
			.time_mult = page->time_mult,
			.time_zero = page->time_zero,
			.time_cycles = page->time_cycles,
			.time_mask = page->time_mask,
			.cap_user_time_zero = page->cap_user_time_zero,
			.cap_user_time_short = page->cap_user_time_short,
		};
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (lock != page->lock || lock % 2);
	if (clock->cap_user_time_zero)
		clock->header = (struct perf_event_header){ PERF_RECORD_TIME_CONV, 0,
							    sizeof(*clock) };
}

void spe_recording__init(struct spe_recording *spe, u32 pmu_type,
			 const struct perf_event_mmap_page *page)
{
	*spe = (struct spe_recording){ .active = true, .pmu_type = pmu_type };
	read_clock(&spe->clock, page);
}

void spe_recording__exit(struct spe_recording *spe)
{
	vec__for_each(&spe->last_switch, record)
		free(*record);
	vec__exit(&spe->last_switch);
	vec__exit(&spe->index);
}

void spe_recording__begin_file(struct spe_recording *spe, record_sink write, void *ctx)
{
	/* The first version of this record, which every perf reads. */
	const struct {
		struct perf_event_header header;
		u32 kind, reserved;
		u64 pmu_type, per_cpu;
	} info = { { PERF_RECORD_AUXTRACE_INFO, 0, sizeof(info) },
		   AUXTRACE_ARM_SPE,
		   0,
		   spe->pmu_type,
		   true };

	if (!spe->active)
		return;
	spe->index.nr = 0;
	if (spe->clock.header.size)
		write(ctx, &spe->clock);
	write(ctx, &info);
	vec__for_each(&spe->last_switch, record)
		if (*record)
			write(ctx, *record);
}

static const struct trailer *trailer_of(const struct perf_event_header *record)
{
	return (const void *)record + record->size - sizeof(struct trailer);
}

void spe_recording__note(struct spe_recording *spe, const struct perf_event_header *record,
			 u64 offset)
{
	struct perf_event_header **last, *copy;

	if (record->type == PERF_RECORD_AUXTRACE) {
		vec__push(&spe->index, { offset, record->size });
		return;
	}
	if (!spe->active || !record_starts_task(record->type, record->misc))
		return;
	while (spe->last_switch.nr <= trailer_of(record)->cpu)
		vec__add(&spe->last_switch);
	last = &spe->last_switch.v[trailer_of(record)->cpu];
	if (*last == record)
		return;
	copy = xrealloc(*last, record->size);
	*last = memcpy(copy, record, record->size);
}

bool spe_recording__cut(struct spe_recording *spe, u64 end)
{
	size_t nr = spe->index.nr;

	while (spe->index.nr && spe->index.v[spe->index.nr - 1].offset >= end)
		spe->index.nr--;
	return spe->index.nr < nr;
}

/* How many of the @size bytes at @data go in one chunk. Readers decode each chunk by itself. */
static size_t chunk_size(const u8 *data, size_t size, u64 offset)
{
	struct cursor cur = cursor__over(NULL, data, CHUNK_SIZE);
	struct spe_decoder decoder = { .offset = offset };
	size_t whole = 0;

	if (size <= CHUNK_SIZE)
		return size;
	while (spe_decoder__next(&decoder, &cur))
		whole = cur.pos;
	return whole ?: CHUNK_SIZE;
}

void spe_recording__drain(const struct spe_recording *spe, struct aux_area *area, int cpu,
			  record_sink write, void *ctx)
{
	const struct perf_event_header *last = (size_t)cpu < spe->last_switch.nr ?
						       spe->last_switch.v[cpu] :
						       NULL;
	struct {
		struct perf_record_auxtrace head;
		u8 data[CHUNK_SIZE];
	} chunk;
	size_t size, left = area->size;
	const u8 *data;
	u64 offset;

	/* A trace that comes as fast as we read must not keep us from the other rings. */
	for (; left && (size = aux_area__peek(area, &data, &offset)); left -= min(left, size)) {
		size = chunk_size(data, size, offset);
		chunk.head = (struct perf_record_auxtrace){
			.header = { PERF_RECORD_AUXTRACE, 0, sizeof(chunk.head) },
			.size = round_up(size, sizeof(u64)),
			.offset = offset,
			.reference = offset,
			.idx = cpu,
			/* perf gives the samples to this thread until it has seen a switch. */
			.tid = last ? trailer_of(last)->tid : -1U,
			.cpu = cpu,
		};
		/* Zeros are padding packets. */
		memset(mempcpy(chunk.data, data, size), 0, chunk.head.size - size);
		aux_area__consume(area, size);
		write(ctx, &chunk);
	}
}

void spe_recording__count(const struct perf_record_auxtrace *record, u64 *samples, u64 *branches)
{
	struct cursor cur = cursor__over(NULL, record + 1, record->size);
	struct spe_decoder decoder = { .offset = record->offset };
	const struct spe_record *found;

	while ((found = spe_decoder__next(&decoder, &cur))) {
		*samples += found->retired;
		*branches += found->retired && found->is_branch;
	}
}
