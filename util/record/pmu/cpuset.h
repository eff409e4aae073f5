/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PMU_CPUSET_H
#define AUTOFDO_UTIL_RECORD_PMU_CPUSET_H

#include <stdbool.h>
#include <sys/types.h>
#include "util/base/error.h"

/*
 * This is a set of CPUs, for planning. libperf's perf_cpu_map cannot be changed, has no difference
 * (nor, in Linux 6.1, an intersection), and is no affinity mask. So plans hold these plain values,
 * and util/record/session/libperf.c makes a perf_cpu_map of one to open an event.
 */

/* The most that the kernel can be configured for. */
#define CPUSET_MAX 8192

/* A set of CPU numbers, laid out as the scheduler's masks are. A zero-initialized one is empty. */
struct cpuset {
	unsigned long bits[CPUSET_MAX / (8 * sizeof(long))];
};

/* Read a list such as "0-3,8", as sysfs and -C give it. An empty list is an empty set. */
int cpuset__parse(struct cpuset *set, const char *list, struct error *err);

/* Return @set as such a list, which the caller frees. */
char *cpuset__list(const struct cpuset *set);

/* The same for messages, cut short with "..." if long: printf("%s", cpuset__text(set).str). */
struct cpuset_text {
	char str[256];
};
struct cpuset_text cpuset__text(const struct cpuset *set);

void cpuset__add(struct cpuset *set, int cpu);
void cpuset__remove(struct cpuset *set, int cpu);
bool cpuset__has(const struct cpuset *set, int cpu);
int cpuset__count(const struct cpuset *set);
bool cpuset__equal(const struct cpuset *set, const struct cpuset *other);
/* Return the lowest member above @cpu (-1 for the first), or -1. */
int cpuset__next(const struct cpuset *set, int cpu);

/* These change @set. */
void cpuset__and(struct cpuset *set, const struct cpuset *other);
void cpuset__or(struct cpuset *set, const struct cpuset *other);
void cpuset__subtract(struct cpuset *set, const struct cpuset *other);

/* These get and set the CPUs that thread @tid (0: ours) may run on. They return 0 or -errno. */
int cpuset__get_affinity(struct cpuset *set, pid_t tid);
int cpuset__set_affinity(const struct cpuset *set, pid_t tid);

#define cpuset__for_each(set, cpu) \
	for (int cpu = cpuset__next(set, -1); cpu >= 0; cpu = cpuset__next(set, cpu))

#endif
