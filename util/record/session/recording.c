// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/record/session/features.h"
#include "util/record/session/recording.h"

/* Beyond this, a round's samples are written at once, for the sake of memory. */
#define MAX_ROUND_BYTES (64 << 20)

static int open_writer(struct writer *writer, const struct plan *plan,
		       const struct writer_options *file, struct error *err)
{
	struct writer_event *events = xcalloc(plan->events.nr, sizeof(*events));
	int ret;

	for (size_t i = 0; i < plan->events.nr; i++) {
		const struct plan_event *event = &plan->events.v[i];

		events[i] = (struct writer_event){ &event->attr, event->ids.v, event->ids.nr };
	}
	ret = writer__init(writer, file, events, plan->events.nr, err);
	free(events);
	return ret;
}

int recording__init(struct recording *rec, const struct plan *plan, const struct machine *machine,
		    const struct writer_options *file, struct error *err)
{
	int ret = 0;

	*rec = (struct recording){ .plan = plan,
				   .machine = machine,
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	tracker__init(&rec->tracker);
	for (size_t i = 0; i < plan->events.nr; i++)
		vec__for_each(&plan->events.v[i].ids, id)
			hashmap__add(&rec->event_of_id, *id, 0, i);
	ret = open_writer(&rec->writer, plan, file, err);
	if (ret)
		hashmap__exit(&rec->event_of_id);
	return ret;
}

void recording__exit(struct recording *rec)
{
	writer__exit(&rec->writer);
	binaries__exit(&rec->binaries);
	tracker__exit(&rec->tracker);
	spe_recording__exit(&rec->spe);
	vec__exit(&rec->round_samples);
	hashmap__exit(&rec->event_of_id);
}

static const struct perf_event_attr *recording__attr(struct recording *rec, u64 id)
{
	const struct hashmap_entry *entry = hashmap__find(&rec->event_of_id, id, 0);

	return &rec->plan->events.v[entry ? entry->val : 0].attr;
}

/* The number of entries in @sample's branch stack. No plan puts other fields before one. */
static u64 count_branches(const struct perf_event_attr *attr, const struct sample_head *sample)
{
	const u64 words = PLAN_SAMPLE_TYPE | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	const u64 *pos = (const u64 *)(&sample->header + 1);

	if (!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK))
		return 0;
	pos += __builtin_popcountll(attr->sample_type & words);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		pos += 1 + *pos;
	return *pos;
}

static void recording__account(struct recording *rec, const struct perf_event_header *record)
{
	const struct sample_head *sample = (const void *)record;
	const union perf_event *event = (const void *)record;

	if (record->type == PERF_RECORD_SAMPLE) {
		if (rec->samples++ == rec->earlier.samples || sample->time < rec->first_time)
			rec->first_time = sample->time;
		rec->last_time = max(rec->last_time, sample->time);
		rec->branches += count_branches(recording__attr(rec, sample->id), sample);
	} else if (record->type == PERF_RECORD_AUXTRACE) {
		spe_recording__count(&event->auxtrace, &rec->samples, &rec->branches);
	} else if (record->type == PERF_RECORD_MMAP2) {
		binaries__add_mapping(&rec->binaries, &event->mmap2);
	} else if (record->type == PERF_RECORD_LOST) {
		rec->lost += event->lost.lost;
	} else if (record->type == PERF_RECORD_LOST_SAMPLES) {
		rec->lost += event->lost_samples.lost;
	}
}

u64 record__time(const struct perf_event_header *record, const struct perf_event_attr *attr)
{
	const u64 after_time = PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	const u64 *end = (const void *)record + record->size;

	if (record->type == PERF_RECORD_SAMPLE)
		return ((const struct sample_head *)record)->time;
	return end[-1 - __builtin_popcountll(attr->sample_type & after_time)];
}

/* This and the next two need the lock. */
static void recording__store(struct recording *rec, const struct perf_event_header *record)
{
	bool ends_round = record->type == PERF_RECORD_FINISHED_ROUND;
	u64 offset = rec->writer.end + rec->writer.pending.nr;

	if (!rec->failure.code && (rec->round_open || !ends_round) &&
	    !writer__add(&rec->writer, record, &rec->failure)) {
		recording__account(rec, record);
		spe_recording__note(&rec->spe, record, offset);
		rec->round_open = !ends_round;
	}
}

static void recording__store_samples(struct recording *rec)
{
	const struct perf_event_header *record;

	for (size_t pos = 0; pos < rec->round_samples.nr; pos += record->size) {
		record = (const void *)(rec->round_samples.v + pos);
		recording__store(rec, record);
	}
	rec->round_samples.nr = 0;
}

static void recording__track(struct recording *rec, const struct perf_event_header *record)
{
	const u64 *end = (const void *)record + record->size;

	if (!rec->in_parts || rec->failure.code)
		return;
	if (record->type == PERF_RECORD_FINISHED_ROUND)
		tracker__end_round(&rec->tracker, &rec->failure);
	else if (tracker__wants(record))
		tracker__add(&rec->tracker, record,
			     record__time(record, recording__attr(rec, end[-1])), &rec->failure);
}

void recording__write(struct recording *rec, const struct perf_event_header *record)
{
	pthread_mutex_lock(&rec->lock);
	if (record->type == PERF_RECORD_FINISHED_ROUND || rec->round_samples.nr > MAX_ROUND_BYTES)
		recording__store_samples(rec);
	if (record->type != PERF_RECORD_SAMPLE)
		recording__store(rec, record);
	else if (!rec->sole_id || ((const struct sample_head *)record)->id == rec->sole_id)
		vec__append(&rec->round_samples, (const char *)record, record->size);
	recording__track(rec, record);
	pthread_mutex_unlock(&rec->lock);
}

void recording__keep_only(struct recording *rec, u64 id)
{
	pthread_mutex_lock(&rec->lock);
	rec->sole_id = id;
	pthread_mutex_unlock(&rec->lock);
}

void recording__end_round(struct recording *rec)
{
	const struct perf_event_header round = { PERF_RECORD_FINISHED_ROUND, 0, sizeof(round) };

	recording__write(rec, &round);
}

static void recording__write_for(void *ctx, const void *record)
{
	recording__write(ctx, record);
}

void recording__begin_spe(struct recording *rec, const struct aux_area *area)
{
	spe_recording__init(&rec->spe, plan__spe(rec->plan)->attr.type, area->page);
	spe_recording__begin_file(&rec->spe, recording__write_for, rec);
}

void recording__drain_spe(struct recording *rec, struct aux_area *area, int cpu)
{
	spe_recording__drain(&rec->spe, area, cpu, recording__write_for, rec);
}

void recording__identify(struct recording *rec, struct perf_record_mmap2 *map)
{
	pthread_mutex_lock(&rec->lock);
	binaries__identify(&rec->binaries, map);
	pthread_mutex_unlock(&rec->lock);
}

void recording__synthesize(struct recording *rec, u32 type, u16 misc, const void *body, size_t size,
			   pid_t pid, pid_t tid, u64 time)
{
	const struct plan_event *event = &rec->plan->events.v[0];
	u64 words[(sizeof(struct perf_record_mmap2) + 64) / sizeof(u64)];
	u64 id = event->ids.nr ? event->ids.v[0] : 0, *pos;
	const u32 task[] = { pid, tid };
	struct perf_event_header *header = (void *)words;

	size = min(size, sizeof(struct perf_record_mmap2));
	pos = words + 1 + (size + 7) / 8;
	pos[-1] = 0;
	memcpy(words + 1, body, size);
	memcpy(pos++, task, sizeof(task));
	*pos++ = time;
	if (event->attr.sample_type & PERF_SAMPLE_CPU)
		*pos++ = 0;
	*pos++ = id;
	*header = (struct perf_event_header){ type, misc, (pos - words) * sizeof(u64) };
	recording__write(rec, header);
}

void recording__note_lost(struct recording *rec, u64 total)
{
	const struct plan_event *event = &rec->plan->events.v[0];
	const u64 body[] = { event->ids.nr ? event->ids.v[0] : 0, total - rec->lost };

	if (total > rec->lost)
		recording__synthesize(rec, PERF_RECORD_LOST, 0, body, sizeof(body), -1, -1,
				      rec->last_time);
}

int recording__flush(struct recording *rec, struct error *err)
{
	struct error flush_err;
	int ret;

	pthread_mutex_lock(&rec->lock);
	recording__store_samples(rec);
	if (writer__flush(&rec->writer, &flush_err))
		rec->failure = flush_err;
	ret = rec->failure.code;
	if (ret)
		*err = rec->failure;
	pthread_mutex_unlock(&rec->lock);
	return ret;
}

static void recording__recount(void *ctx, const struct perf_event_header *record)
{
	recording__account(ctx, record);
}

static int recording__write_header(struct recording *rec, const char **argv, struct error *err)
{
	struct features features = {};
	int ret;

	features__init(&features, rec, argv);
	ret = writer__finish(&rec->writer, features.list.v, features.list.nr, err);
	features__exit(&features);
	return ret;
}

static int recording__close(struct recording *rec, const char **argv, struct error *err)
{
	int ret = recording__write_header(rec, argv, err);

	/* Records may have given way to the header, whose index of the trace then lists too many. */
	while (!ret && spe_recording__cut(&rec->spe, rec->writer.end))
		ret = recording__write_header(rec, argv, err);
	if (rec->writer.torn) {
		rec->samples = rec->earlier.samples;
		rec->branches = rec->earlier.branches;
		rec->lost = rec->earlier.lost;
		writer__walk(&rec->writer, recording__recount, rec);
	}
	rec->closed = true;
	return ret;
}

void recording__rescue_binaries(struct recording *rec)
{
	pthread_mutex_lock(&rec->lock);
	binaries__rescue(&rec->binaries, rec->messages);
	pthread_mutex_unlock(&rec->lock);
}

int recording__finish(struct recording *rec, const char **argv, struct error *err)
{
	int ret = rec->closed ? 0 : recording__close(rec, argv, err);

	recording__rescue_binaries(rec);
	return ret;
}

static void recording__repeat(void *ctx, const void *record)
{
	recording__store(ctx, record);
}

static int recording__begin_part(struct recording *rec, struct error *err)
{
	struct writer next;
	int ret = open_writer(&next, rec->plan, &rec->writer.opts, err);

	if (ret)
		return ret;
	ret = writer__publish(&next, err);
	if (ret) {
		writer__exit(&next);
		return ret;
	}
	rec->earlier.samples = rec->samples;
	rec->earlier.branches = rec->branches;
	rec->earlier.lost = rec->lost;
	rec->earlier.bytes += rec->writer.end;
	rec->first_time = rec->last_time;
	writer__exit(&rec->writer);
	rec->writer = next;
	rec->closed = false;
	spe_recording__begin_file(&rec->spe, recording__repeat, rec);
	tracker__replay(&rec->tracker, recording__repeat, rec);
	return 0;
}

int recording__switch(struct recording *rec, const char **argv, char **part, struct error *err)
{
	int ret;

	*part = NULL;
	pthread_mutex_lock(&rec->lock);
	ret = writer__flush(&rec->writer, err);
	if (!ret)
		ret = recording__close(rec, argv, err);
	if (!ret)
		ret = writer__rename(&rec->writer, part, err);
	if (!ret)
		ret = recording__begin_part(rec, err);
	if (ret)
		rec->failure = *err;
	pthread_mutex_unlock(&rec->lock);
	return ret;
}
