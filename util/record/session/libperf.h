/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_LIBPERF_H
#define AUTOFDO_UTIL_RECORD_SESSION_LIBPERF_H

#include <sys/types.h>
#include <linux/perf_event.h>
#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include "util/record/pmu/cpuset.h"

/*
 * This wraps what libperf has no call for, or does differently from one Linux release to the next.
 * No other file sees libperf's internal headers. This one uses a few of their fields, and takes or
 * drops no reference on libperf's behalf.
 */

/*
 * Make an evlist of @nr events in one group, without opening it. @tid is a thread, 0 for ours or -1
 * for all. An empty @cpus means any CPU. Fail with -ENODEV if a CPU is offline.
 */
int libperf__new_group(struct perf_evlist **out, struct perf_event_attr *attrs, size_t nr,
		       const struct cpuset *cpus, pid_t tid);
/* Unmap, close and free such an evlist, which may be NULL. */
void libperf__delete_group(struct perf_evlist *group);

/* Return the descriptor of an open event on the CPU at @cpu_idx in its map. */
int libperf__event_fd(struct perf_evsel *evsel, int cpu_idx);
int libperf__ring_fd(const struct perf_mmap *map);
int libperf__ring_cpu(const struct perf_mmap *map);
struct perf_event_mmap_page *libperf__ring_page(const struct perf_mmap *map);
/* Return how many bytes the kernel has written to the ring so far. */
u64 libperf__ring_head(struct perf_mmap *map);

#endif
