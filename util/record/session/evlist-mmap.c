// SPDX-License-Identifier: GPL-2.0
/* An evlist's ring buffers: one for each CPU, which all its events on that CPU write to. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <perf/event.h>
#include "util/record/session/evlist-private.h"

#define SMALL_RING (512 << 10)
#define LARGE_RING (4 << 20)
/* Rings are locked in memory, and root has no limit. */
#define ALL_LARGE_RINGS (256 << 20)

struct ring {
	struct evlist *evlist;
	struct perf_mmap *map;
	struct aux_area aux;
	struct hashmap first_id; /* (tid, event) -> the id of its first sample here */
};

void evlist__munmap(struct evlist *evlist)
{
	vec__for_each(&evlist->rings, ring) {
		aux_area__unmap(&ring->aux);
		hashmap__exit(&ring->first_id);
	}
	vec__exit(&evlist->rings);
	libperf__delete_group(evlist->ring_owners);
	evlist->ring_owners = NULL;
}

/*
 * The rings belong to idle events on our own thread. One that belonged to a measured
 * thread would hang up when that thread exits, and the others could not wake us.
 */
static int evlist__map_rings(struct evlist *evlist, const struct cpuset *all, unsigned int pages)
{
	const struct perf_event_attr *first = &evlist->plan->events.v[0].attr;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.watermark = 1,
		.wakeup_watermark = pages * getpagesize() / 4,
		.use_clockid = first->use_clockid,
		.clockid = first->clockid,
	};
	int ret = libperf__new_group(&evlist->ring_owners, &attr, 1, all, 0);
	struct perf_mmap *map;

	ret = ret ?: perf_evlist__open(evlist->ring_owners);
	if (!ret && perf_evlist__mmap(evlist->ring_owners, pages))
		ret = error__last();
	if (!ret)
		perf_evlist__for_each_mmap(evlist->ring_owners, map, false) {
			fcntl(libperf__ring_fd(map), F_SETFD, FD_CLOEXEC);
			vec__push(&evlist->rings, { .evlist = evlist, .map = map });
		}
	if (ret)
		evlist__munmap(evlist);
	return ret;
}

/* Have @event, which is open as @fd, write to @ring of @pages pages. */
static int ring__join(struct ring *ring, const struct plan_event *event, int fd, unsigned int pages)
{
	size_t size = max_t(size_t, (size_t)pages * getpagesize(), event->attr.aux_watermark);

	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring__fd(ring)))
		return error__last();
	if (!event->is_spe || ring->aux.data)
		return 0;
	return aux_area__map(&ring->aux, libperf__ring_page(ring->map), fd, 2 * size);
}

/* libperf joins only the events of one evlist to its rings. */
static int evlist__redirect(struct evlist *evlist, const struct group *group, unsigned int pages,
			    struct error *err)
{
	const struct plan_event *event = &evlist->plan->events.v[group->leader];
	struct perf_evsel *evsel;

	perf_evlist__for_each_evsel(group->events, evsel) {
		int ret, i = 0;

		vec__for_each(&evlist->rings, ring) {
			if (!perf_cpu_map__has(perf_evsel__cpus(evsel),
					       (struct perf_cpu){ ring__cpu(ring) }))
				continue;
			ret = ring__join(ring, event, libperf__event_fd(evsel, i++), pages);
			if (ret)
				return error__set(err, ret,
						  "cannot give %s a ring buffer on CPU %d: %m",
						  event->name, ring__cpu(ring));
		}
		event++;
	}
	return 0;
}

static int evlist__try_mmap(struct evlist *evlist, const struct cpuset *all, unsigned int pages,
			    struct error *err)
{
	int ret = evlist__map_rings(evlist, all, pages);

	if (ret)
		return error__set(err, ret, "cannot make the ring buffers: %m%s",
				  ret == -EMFILE ? "; raise the limit (ulimit -n)" : "");
	vec__for_each(&evlist->groups, group)
		ret = ret ?: evlist__redirect(evlist, group, pages, err);
	if (ret)
		evlist__munmap(evlist);
	return ret;
}

int evlist__mmap(struct evlist *evlist, unsigned int pages, struct error *err)
{
	unsigned int least = pages ?: 1;
	size_t bytes = SMALL_RING;
	struct cpuset all = {};
	int ret;

	vec__for_each(&evlist->plan->events, event) {
		cpuset__or(&all, &event->cpus);
		/* Events for all tasks are not inherited. They run while we list every process. */
		if (event->attr.sample_type & (PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_STACK_USER) ||
		    !event->attr.inherit)
			bytes = LARGE_RING;
	}
	if (plan__spe(evlist->plan))
		bytes = 2 * SMALL_RING;
	while (bytes > SMALL_RING && bytes * cpuset__count(&all) > ALL_LARGE_RINGS)
		bytes /= 2;
	pages = pages ?: bytes / getpagesize();
	do
		ret = evlist__try_mmap(evlist, &all, pages, err);
	while ((ret == -EPERM || ret == -ENOMEM) && (pages /= 2) >= least);

	if (ret == -EPERM)
		return error__set(
			err, -ENOBUFS,
			"the ring buffers exceed the limit on locked memory; give a smaller -m, end other recordings, or raise ulimit -l or kernel.perf_event_mlock_kb");
	return ret;
}

u64 evlist__written(const struct evlist *evlist)
{
	u64 bytes = 0;

	vec__for_each(&evlist->rings, ring)
		bytes += libperf__ring_head(ring->map);
	return bytes;
}

size_t evlist__nr_rings(const struct evlist *evlist)
{
	return evlist->rings.nr;
}

struct ring *evlist__ring(struct evlist *evlist, size_t i)
{
	return &evlist->rings.v[i];
}

int ring__cpu(const struct ring *ring)
{
	return libperf__ring_cpu(ring->map);
}

int ring__fd(const struct ring *ring)
{
	return libperf__ring_fd(ring->map);
}

struct perf_event_mmap_page *ring__page(const struct ring *ring)
{
	return libperf__ring_page(ring->map);
}

struct aux_area *ring__aux(struct ring *ring)
{
	return &ring->aux;
}

/* Of a thread's two copies of an event, the one that samples first counts. */
static bool ring__is_double(struct ring *ring, const union perf_event *record)
{
	const struct sample_head *sample = (const void *)record;
	struct hashmap_entry *first;

	if (record->header.type == PERF_RECORD_EXIT)
		for (size_t i = 0; i < ring->evlist->plan->events.nr; i++)
			hashmap__remove(&ring->first_id, record->fork.tid, i);
	if (record->header.type != PERF_RECORD_SAMPLE)
		return false;

	first = hashmap__get(&ring->first_id, sample->tid,
			     evlist__event_of(ring->evlist, sample->id));
	if (!first->val)
		first->val = sample->id;
	return first->val != sample->id;
}

const struct perf_event_header *ring__next(struct ring *ring)
{
	const struct perf_event_mmap_page *page = libperf__ring_page(ring->map);
	const union perf_event *record;

	do {
		ring->evlist->was_full |= libperf__ring_head(ring->map) - page->data_tail +
						  UINT16_MAX >
					  page->data_size;
		perf_mmap__consume(ring->map);
		if (perf_mmap__read_init(ring->map))
			return NULL;
		record = perf_mmap__read_event(ring->map);
	} while (record && ring->evlist->may_double && ring__is_double(ring, record));
	return record ? &record->header : NULL;
}
