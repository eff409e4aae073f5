// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/record/session/filter.h"
#include "util/record/session/rings.h"

struct rings {
	struct source source;
	struct plan plan;
	const struct target *target;
	struct evlist *evlist;
	struct recording *rec;
	bool filtered;
	/* An AUX area has been full, and the events have been disabled for good. */
	bool overflowed, stopped;
	struct filter filter;
	VEC(char) late_samples; /* read in a round's second pass, and written in the next round */
};

static struct rings *rings_of(struct source *source)
{
	return container_of(source, struct rings, source);
}

const struct evlist *rings__evlist(struct source *source)
{
	return rings_of(source)->evlist;
}

static int rings__start(struct source *source, struct recording *rec,
			struct error *err __maybe_unused)
{
	struct rings *rings = rings_of(source);

	rings->rec = rec;
	for (size_t i = 0; i < evlist__nr_rings(rings->evlist) && !rec->spe.active; i++) {
		const struct aux_area *aux = ring__aux(evlist__ring(rings->evlist, i));

		if (aux->data)
			recording__begin_spe(rec, aux);
	}
	evlist__enable(rings->evlist);
	vec__for_each(&rings->plan.events, event)
		rings->filtered |= event->all_tasks && !rings->target->system_wide;
	if (rings->filtered)
		filter__init(&rings->filter, rings->target, rec);
	return 0;
}

static int rings__take(struct rings *rings, const struct perf_event_header *record, bool late,
		       struct error *err)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const u64 *id = is_sample ? (const void *)(record + 1) :
				    (const void *)record + record->size - sizeof(u64);
	const struct plan_event *event =
		&rings->plan.events.v[max(evlist__event_of(rings->evlist, *id), 0)];
	bool in_user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;

	if (is_sample && (in_user ? event->drop_user : event->drop_kernel))
		return 0;
	if (record->type == PERF_RECORD_AUX)
		rings->overflowed |= ((const struct perf_record_aux *)record)->flags &
				     PERF_AUX_FLAG_TRUNCATED;
	if (rings->filtered)
		return filter__push(&rings->filter, &event->attr, record, err);
	if (is_sample && late) {
		vec__append(&rings->late_samples, (const char *)record, record->size);
		return 0;
	}
	recording__write(rings->rec, record);
	return 0;
}

static int rings__read(struct rings *rings, bool late, struct error *err)
{
	const struct perf_event_header *record;
	int ret = 0;

	for (size_t i = 0; i < evlist__nr_rings(rings->evlist); i++) {
		struct ring *ring = evlist__ring(rings->evlist, i);

		while (!ret && (record = ring__next(ring)))
			ret = rings__take(rings, record, late, err);
	}
	return ret;
}

static void rings__write_late(struct rings *rings)
{
	const struct perf_event_header *record;

	for (size_t pos = 0; pos < rings->late_samples.nr; pos += record->size) {
		record = (const void *)(rings->late_samples.v + pos);
		recording__write(rings->rec, record);
	}
	rings->late_samples.nr = 0;
}

static void rings__read_traces(struct rings *rings)
{
	for (size_t i = 0; i < evlist__nr_rings(rings->evlist); i++) {
		struct ring *ring = evlist__ring(rings->evlist, i);

		recording__drain_spe(rings->rec, ring__aux(ring), ring__cpu(ring));
	}
	/* The kernel disables an event whose area is full, and does not always report that again. */
	if (rings->overflowed && !rings->stopped)
		evlist__resume(rings->evlist);
}

/*
 * A sample's mapping may have come to another CPU's ring just after that was read. A second
 * pass brings it into the same round. The filter needs none, as it writes in time order.
 */
static int rings__drain(struct source *source, struct error *err)
{
	struct rings *rings = rings_of(source);
	int ret;

	rings__write_late(rings);
	ret = rings__read(rings, false, err);
	if (!ret)
		ret = rings->filtered ? order__round(&rings->filter.order, err) :
					rings__read(rings, true, err);
	if (rings->rec->spe.active)
		rings__read_traces(rings);
	recording__end_round(rings->rec);
	return ret;
}

static int rings__stop(struct source *source, struct error *err)
{
	struct rings *rings = rings_of(source);
	int ret;

	evlist__disable(rings->evlist);
	rings->stopped = true;
	ret = rings__drain(source, err);
	rings__write_late(rings);
	if (!ret && rings->filtered)
		ret = order__flush(&rings->filter.order, err);
	recording__note_lost(rings->rec, evlist__lost(rings->evlist));
	return ret;
}

static void rings__delete(struct source *source)
{
	struct rings *rings = rings_of(source);

	vec__exit(&source->fds);
	vec__exit(&rings->late_samples);
	filter__exit(&rings->filter);
	evlist__delete(rings->evlist);
	plan__exit(&rings->plan);
	free(rings);
}

static const struct source_ops rings_ops = { rings__start, rings__drain, rings__stop,
					     rings__delete };

static void rings__watch(struct rings *rings)
{
	for (size_t i = 0; i < evlist__nr_rings(rings->evlist); i++)
		vec__push(&rings->source.fds, ring__fd(evlist__ring(rings->evlist, i)));
}

int rings__open(struct source **out, struct plan *plan, const struct target *target,
		unsigned int pages, struct error *err)
{
	struct rings *rings = xcalloc(1, sizeof(*rings));
	int ret;

	rings->source = (struct source){ .ops = &rings_ops, .plan = &rings->plan };
	rings->plan = *plan;
	*plan = (struct plan){};
	rings->target = target;
	ret = evlist__open(&rings->evlist, &rings->plan, target, err);
	if (!ret)
		ret = evlist__mmap(rings->evlist, pages, err);
	if (!ret)
		rings__watch(rings);
	if (ret)
		rings__delete(&rings->source);
	else
		*out = &rings->source;
	return ret;
}
