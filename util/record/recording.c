// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/record/features.h"
#include "util/record/recording.h"

int recording__init(struct recording *rec, const struct plan *plan, const struct machine *machine,
		    const struct writer_options *file, struct error *err)
{
	struct writer_event *events = calloc(plan->events.nr, sizeof(*events));
	int ret = 0;

	if (!events)
		return error__nomem(err);
	*rec = (struct recording){ .plan = plan,
				   .machine = machine,
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	for (size_t i = 0; i < plan->events.nr; i++) {
		const struct plan_event *event = &plan->events.v[i];

		events[i] = (struct writer_event){ &event->attr, event->ids.v, event->ids.nr };
		vec__for_each(&event->ids, id)
			if (hashmap__add(&rec->event_of_id, *id, 0, i))
				ret = error__nomem(err);
	}
	ret = ret ?: writer__init(&rec->writer, file, events, plan->events.nr, err);
	if (ret)
		hashmap__exit(&rec->event_of_id);
	free(events);
	return ret;
}

void recording__exit(struct recording *rec)
{
	writer__exit(&rec->writer);
	binaries__exit(&rec->binaries);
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
		if (!rec->samples++ || sample->time < rec->first_time)
			rec->first_time = sample->time;
		rec->last_time = max(rec->last_time, sample->time);
		rec->branches += count_branches(recording__attr(rec, sample->id), sample);
	} else if (record->type == PERF_RECORD_MMAP2) {
		binaries__add_mapping(&rec->binaries, &event->mmap2);
	} else if (record->type == PERF_RECORD_LOST) {
		rec->lost += event->lost.lost;
	} else if (record->type == PERF_RECORD_LOST_SAMPLES) {
		rec->lost += event->lost_samples.lost;
	}
}

void recording__write(struct recording *rec, const struct perf_event_header *record)
{
	bool ends_round = record->type == PERF_RECORD_FINISHED_ROUND;

	pthread_mutex_lock(&rec->lock);
	if (!rec->failure.code && (rec->round_open || !ends_round) &&
	    !writer__add(&rec->writer, record, &rec->failure)) {
		recording__account(rec, record);
		rec->round_open = !ends_round;
	}
	pthread_mutex_unlock(&rec->lock);
}

void recording__end_round(struct recording *rec)
{
	const struct perf_event_header round = { PERF_RECORD_FINISHED_ROUND, 0, sizeof(round) };

	recording__write(rec, &round);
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

int recording__finish(struct recording *rec, const char **argv, struct error *err)
{
	struct features features = {};
	int ret = features__init(&features, rec, argv) ? error__nomem(err) : 0;

	ret = ret ?: writer__finish(&rec->writer, features.list.v, features.list.nr, err);
	features__exit(&features);
	if (rec->writer.torn) {
		rec->samples = rec->branches = rec->lost = 0;
		writer__walk(&rec->writer, recording__recount, rec);
	}
	binaries__rescue(&rec->binaries);
	return ret;
}
