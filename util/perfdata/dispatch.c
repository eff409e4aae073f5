// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <linux/kernel.h>
#include "util/perfdata/dispatch.h"
#include "util/perfdata/format.h"
#include "util/perfdata/header.h"

/* A lost-samples record for what a BPF filter dropped on purpose. */
#define MISC_LOST_BY_FILTER (1 << 15)

#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

struct perf_event_header dispatcher__header(const struct dispatcher *disp, const void *record)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	if (disp->rec->swap) {
		header.type = bswap_32(header.type);
		header.misc = bswap_16(header.misc);
		header.size = bswap_16(header.size);
	}
	return header;
}

static struct cursor body_of(const struct dispatcher *disp, const void *record, size_t size)
{
	struct cursor cur = cursor__over(disp->rec->path, record, size);

	cur.pos = sizeof(struct perf_event_header);
	cur.swap = disp->rec->swap;
	return cur;
}

static size_t nr_fields(u64 bits)
{
	size_t nr = 0;

	for (; bits; bits &= bits - 1)
		nr++;
	return nr;
}

/* Samples have their fields at the start, other records at the end. 0 if there is no room. */
static u64 field_at(struct cursor cur, bool from_start, size_t nr_between)
{
	size_t distance = (nr_between + 1) * sizeof(u64);
	u64 val = 0;

	if (distance > cursor__left(&cur))
		return 0;
	cur.pos = from_start ? cur.pos + distance - sizeof(u64) : cur.size - distance;
	cursor__u64(&cur, &val, NULL);
	return val;
}

/* All the events of a file have their id in one place, so the first event tells where. */
static struct recorded_event *event_of(const struct datafile *rec, struct cursor body, bool sample)
{
	struct recorded_event *first = rec->events.v;
	const struct hashmap_entry *entry;
	u64 type, id = 0;

	if (rec->events.nr < 2)
		return rec->events.nr ? first : NULL;
	type = first->attr.sample_type;
	if (!sample && !first->attr.sample_id_all)
		return first;
	if (type & PERF_SAMPLE_IDENTIFIER)
		id = field_at(body, sample, 0);
	else if (type & PERF_SAMPLE_ID)
		id = field_at(body, sample, nr_fields(type & (sample ? BEFORE_ID : AFTER_ID)));
	entry = hashmap__find(&rec->event_of_id, id, 0);
	if (entry)
		return &first[entry->val];
	return id && rec->event_of_id.nr ? NULL : first;
}

bool dispatcher__wants(const struct dispatcher *disp, struct perf_event_header header)
{
	u32 type = header.type;

	if (disp->spe.present && (type == PERF_RECORD_AUX || record_starts_task(type, header.misc)))
		return true;
	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_MMAP ||
	       type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM || type == PERF_RECORD_FORK ||
	       type == PERF_RECORD_EXIT || type == PERF_RECORD_LOST ||
	       type == PERF_RECORD_LOST_SAMPLES;
}

u64 dispatcher__time(const struct dispatcher *disp, const void *record)
{
	struct perf_event_header header = dispatcher__header(disp, record);
	struct cursor body = body_of(disp, record, header.size);
	bool sample = header.type == PERF_RECORD_SAMPLE;
	const struct recorded_event *event = event_of(disp->rec, body, sample);
	u64 between = sample ? BEFORE_TIME : PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER;
	u64 time;

	if (!event || !event->attr.sample_id_all || !(event->attr.sample_type & PERF_SAMPLE_TIME))
		return 0;
	time = field_at(body, sample, nr_fields(event->attr.sample_type & between));
	return time == (u64)-1 ? 0 : time;
}

static int skip_words(struct cursor *cur, u64 nr, size_t words_each)
{
	const void *skipped;

	return nr ? cursor__take(cur, nr, words_each * sizeof(u64), &skipped, NULL) : 0;
}

static int skip_read_values(struct cursor *cur, u64 format)
{
	u64 times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	u64 nr = 1;

	if ((format & PERF_FORMAT_GROUP) && cursor__u64(cur, &nr, NULL))
		return -EBADMSG;
	return skip_words(cur, nr_fields(times), 1) ?:
						      skip_words(cur, nr,
								 1 + nr_fields(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

/* The other byte order lays the flags' bit fields out from the other end. */
static void swap_branches(struct branch_entry *entries, size_t nr)
{
	for (struct branch_entry *entry = entries; entry < entries + nr; entry++) {
		u64 flags = bswap_64(entry->flags);

		entry->from = bswap_64(entry->from);
		entry->to = bswap_64(entry->to);
		entry->flags = flags >> 63 | (flags >> 38 & 3) << 24;
	}
}

static int take_branches(struct cursor *cur, struct sample *sample)
{
	bool indexed = sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
	const void *entries;
	u64 nr;

	if (cursor__u64(cur, &nr, NULL) || skip_words(cur, indexed, 1) || cur->pos % sizeof(u64) ||
	    cursor__take(cur, nr, sizeof(struct branch_entry), &entries, NULL))
		return -EBADMSG;
	if (cur->swap)
		swap_branches((struct branch_entry *)entries, nr);
	sample->branches = entries;
	sample->nr_branches = nr;
	return 0;
}

/* Newer fields all follow the branch stack, where this stops. */
static int take_sample(struct cursor *cur, struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	u64 type = attr->sample_type, nr;
	u32 tid, size;

	if (skip_words(cur, !!(type & PERF_SAMPLE_IDENTIFIER), 1) ||
	    ((type & PERF_SAMPLE_IP) && cursor__u64(cur, &sample->ip, NULL)) ||
	    ((type & PERF_SAMPLE_TID) &&
	     (cursor__u32(cur, &sample->pid, NULL) || cursor__u32(cur, &tid, NULL))) ||
	    ((type & PERF_SAMPLE_TIME) && cursor__u64(cur, &sample->time, NULL)) ||
	    skip_words(cur, nr_fields(type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | AFTER_ID)), 1) ||
	    ((type & PERF_SAMPLE_PERIOD) && cursor__u64(cur, &sample->period, NULL)))
		return -EBADMSG;
	if (!sample->period && !attr->freq)
		sample->period = attr->sample_period;
	if (!(type & PERF_SAMPLE_BRANCH_STACK))
		return 0;

	if (((type & PERF_SAMPLE_READ) && skip_read_values(cur, attr->read_format)) ||
	    ((type & PERF_SAMPLE_CALLCHAIN) &&
	     (cursor__u64(cur, &nr, NULL) || skip_words(cur, nr, 1))) ||
	    ((type & PERF_SAMPLE_RAW) &&
	     (cursor__u32(cur, &size, NULL) || cursor__skip(cur, size, NULL))))
		return -EBADMSG;
	return take_branches(cur, sample);
}

static int dispatcher__count_and_pass(struct dispatcher *disp, struct recorded_event *event,
				      const struct sample *sample, struct error *err)
{
	event->samples++;
	event->branches += sample->nr_branches;
	return disp->ops->sample(disp->ctx, sample, err);
}

static int deliver_spe_sample(struct dispatcher *disp, const struct spe_sample *queued,
			      struct error *err)
{
	struct branch_entry branch;
	struct sample sample;

	disp->rec->samples++;
	spe_trace__sample(&disp->spe, disp->rec, queued, &sample, &branch);
	return dispatcher__count_and_pass(disp, &disp->rec->events.v[disp->spe.event], &sample,
					  err);
}

/* The trailer of a context switch names the task and the CPU. */
static void deliver_switch(struct dispatcher *disp, struct cursor body)
{
	const u64 needed = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	const struct recorded_event *event = event_of(disp->rec, body, false);
	u64 type = event && event->attr.sample_id_all ? event->attr.sample_type : 0, time;
	size_t between = nr_fields(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	size_t size = nr_fields(type & (needed | PERF_SAMPLE_IDENTIFIER)) + between;
	u32 pid, tid, cpu;

	if ((type & needed) != needed || size * sizeof(u64) > cursor__left(&body))
		return;
	body.pos = body.size - size * sizeof(u64);
	if (cursor__u32(&body, &pid, NULL) || cursor__u32(&body, &tid, NULL) ||
	    cursor__u64(&body, &time, NULL) || skip_words(&body, between, 1) ||
	    cursor__u32(&body, &cpu, NULL))
		return;
	spe_trace__note_thread(&disp->spe, pid, tid);
	spe_trace__note_switch(&disp->spe, cpu, pid, time);
}

static int deliver_sample(struct dispatcher *disp, u16 misc, struct cursor *cur, struct error *err)
{
	struct recorded_event *event = event_of(disp->rec, *cur, true);
	struct sample sample = { .event = event, .cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK };

	disp->rec->samples++;
	if (!event || take_sample(cur, &sample)) {
		disp->rec->malformed++;
		return 0;
	}
	return dispatcher__count_and_pass(disp, event, &sample, err);
}

static int deliver_mapping(struct dispatcher *disp, struct perf_event_header header,
			   struct cursor *cur, struct error *err)
{
	u8 cpumode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mapping map = { .kernel = cpumode == PERF_RECORD_MISC_KERNEL };
	u32 tid;
	const u8 *identity;

	if (cursor__u32(cur, &map.pid, NULL) || cursor__u32(cur, &tid, NULL) ||
	    cursor__u64(cur, &map.start, NULL) || cursor__u64(cur, &map.size, NULL) ||
	    cursor__u64(cur, &map.offset, NULL))
		return 0;
	if (header.type == PERF_RECORD_MMAP2) {
		struct cursor inode = *cur;

		/* The device and inode, or the build id, then the protection and the flags. */
		if (cursor__take(cur, 24 + 8, 1, (const void **)&identity, NULL))
			return 0;
		if (header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			map.id = recorded_id(identity + 4, identity[0]);
		else if (cursor__skip(&inode, 8, NULL) ||
			 cursor__u64(&inode, &map.inode.number, NULL) ||
			 cursor__u64(&inode, &map.inode.generation, NULL))
			return 0;
	}
	if (cursor__string(cur, &map.path, NULL) || (header.misc & PERF_RECORD_MISC_MMAP_DATA) ||
	    cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER)
		return 0;
	return disp->ops->mapping(disp->ctx, &map, err);
}

static int deliver_task(struct dispatcher *disp, struct perf_event_header header,
			struct cursor *cur, struct error *err)
{
	enum task_change change;
	u32 pid, parent, tid;

	if (cursor__u32(cur, &pid, NULL) || cursor__u32(cur, &parent, NULL) ||
	    cursor__u32(cur, &tid, NULL))
		return 0;
	/* A COMM record has the thread's id in the parent's place. */
	if (disp->spe.present)
		spe_trace__note_thread(&disp->spe, pid,
				       header.type == PERF_RECORD_COMM ? parent : tid);
	if (header.type == PERF_RECORD_EXIT)
		change = TASK_EXIT;
	else if (header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC))
		change = TASK_EXEC;
	else if (header.type == PERF_RECORD_FORK && tid != pid)
		change = TASK_THREAD;
	/* With this bit, perf made the record up for a process that it found running. */
	else if (header.type == PERF_RECORD_FORK && !(header.misc & PERF_RECORD_MISC_FORK_EXEC))
		change = TASK_FORK;
	else
		return 0;
	if (disp->spe.present && change == TASK_EXEC)
		spe_trace__note_exec(&disp->spe, pid, dispatcher__time(disp, cur->data));
	return disp->ops->task(disp->ctx, change, pid, parent, err);
}

int dispatcher__deliver(void *ctx, void *record, size_t size, struct error *err)
{
	struct dispatcher *disp = ctx;
	struct perf_event_header header = dispatcher__header(disp, record);
	struct cursor body = body_of(disp, record, size);

	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		return deliver_sample(disp, header.misc, &body, err);
	case SPE_SAMPLE_TYPE:
		return deliver_spe_sample(disp, record, err);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_ITRACE_START:
		deliver_switch(disp, body);
		return 0;
	case PERF_RECORD_AUX:
		disp->rec->spe.overflows += !!(field_at(body, true, 2) & PERF_AUX_FLAG_TRUNCATED);
		return 0;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return deliver_mapping(disp, header, &body, err);
	case PERF_RECORD_LOST:
		disp->lost_records += field_at(body, true, 1);
		return 0;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(header.misc & MISC_LOST_BY_FILTER))
			disp->lost_samples += field_at(body, true, 0);
		return 0;
	default:
		return deliver_task(disp, header, &body, err);
	}
}

void dispatcher__finish(struct dispatcher *disp)
{
	struct datafile *rec = disp->rec;
	bool told_twice = false;

	vec__for_each(&rec->events, event) {
		rec->branches += event->branches;
		/* perf then ends the file with each event's total of the same losses. */
		told_twice |= !!(event->attr.read_format & PERF_FORMAT_LOST);
	}
	rec->lost = told_twice ? max(disp->lost_records, disp->lost_samples) :
				 disp->lost_records + disp->lost_samples;
}
