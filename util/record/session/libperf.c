// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <linux/list.h>
#include <perf/core.h>
#include <perf/threadmap.h>
#include <internal/evlist.h>
#include <internal/evsel.h>
#include <internal/mmap.h>
#include <internal/xyarray.h>
#include "util/base/xalloc.h"
#include "util/record/session/libperf.h"

/* libperf takes the empty list to mean any CPU. */
static struct perf_cpu_map *cpu_map_of(const struct cpuset *cpus)
{
	char *list = cpuset__list(cpus);
	struct perf_cpu_map *map = perf_cpu_map__new(list);

	free(list);
	return map;
}

static struct perf_thread_map *thread_map_of(pid_t tid)
{
	struct perf_thread_map *threads = perf_thread_map__new_dummy();

	if (threads)
		perf_thread_map__set_pid(threads, 0, tid);
	return threads;
}

static void add_events(struct perf_evlist *group, struct perf_event_attr *attrs, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		struct perf_evsel *evsel = xnonnull(perf_evsel__new(&attrs[i]));

		perf_evlist__add(group, evsel);
	}
	perf_evlist__set_leader(group);
}

static int set_maps(struct perf_evlist *group, const struct cpuset *cpus, pid_t tid)
{
	struct perf_thread_map *threads = xnonnull(thread_map_of(tid));
	struct perf_cpu_map *map = xnonnull(cpu_map_of(cpus));
	struct perf_evsel *leader;
	int ret;

	/* Without this, which perf sets for -C, Linux 6.17's libperf takes every CPU. */
	group->has_user_cpus = cpuset__count(cpus);
	perf_evlist__set_maps(group, map, threads);
	/* That release also drops offline CPUs, and events that have no other. */
	leader = perf_evlist__next(group, NULL);
	ret = leader && perf_cpu_map__nr(perf_evsel__cpus(leader)) == perf_cpu_map__nr(map) ?
		      0 :
		      -ENODEV;
	perf_cpu_map__put(map);
	perf_thread_map__put(threads);
	return ret;
}

int libperf__new_group(struct perf_evlist **out, struct perf_event_attr *attrs, size_t nr,
		       const struct cpuset *cpus, pid_t tid)
{
	struct perf_evlist *group;
	int ret;

	libperf_init(NULL);
	group = xnonnull(perf_evlist__new());
	add_events(group, attrs, nr);
	ret = set_maps(group, cpus, tid);
	if (ret)
		libperf__delete_group(group);
	else
		*out = group;
	return ret;
}

void libperf__delete_group(struct perf_evlist *group)
{
	if (!group)
		return;
	/* Before Linux 6.17, deleting an event does not release its maps, but replacing them does. */
	group->has_user_cpus = false;
	perf_evlist__set_maps(group, NULL, NULL);
	perf_evlist__delete(group);
}

int libperf__event_fd(struct perf_evsel *evsel, int cpu_idx)
{
	return *(int *)xyarray__entry(evsel->fd, cpu_idx, 0);
}

int libperf__ring_fd(const struct perf_mmap *map)
{
	return map->fd;
}

int libperf__ring_cpu(const struct perf_mmap *map)
{
	return map->cpu.cpu;
}

struct perf_event_mmap_page *libperf__ring_page(const struct perf_mmap *map)
{
	return map->base;
}

u64 libperf__ring_head(struct perf_mmap *map)
{
	return perf_mmap__read_head(map);
}
