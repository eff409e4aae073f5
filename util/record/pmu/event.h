/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PMU_EVENT_H
#define AUTOFDO_UTIL_RECORD_PMU_EVENT_H

#include <limits.h>
#include "util/record/pmu/machine.h"

/* This describes an event before it is planned. */

#define EVENT_NAME_MAX 256
#define EVENT_LIST_MAX 4096
#define EVENT_MAX_PRECISE 3

/* attr.type of an event that some machines have, but whose PMU or alias this one lacks. */
#define EVENT_TYPE_ABSENT INT_MAX

/* One event for one PMU. Plain data, whose pointers are constants or the machine's. */
struct event {
	char name[EVENT_NAME_MAX];
	/* This goes between ->name and further modifiers. It is NULL if the user set the name. */
	const char *joiner;
	struct perf_event_attr attr;
	const struct pmu *pmu; /* NULL for software events, tracepoints and absent hardware */
	struct cpuset cpus; /* where it can be opened */
	double scale; /* The count times this gives a value in ->unit. */
	const char *unit; /* This is the unit of the event's alias, or NULL. */
	bool member; /* It belongs to the group of the event before it. */
	bool typed; /* the user asked for it */
	bool has_levels; /* One of the modifiers u, k and h was given. */
	bool best_precision; /* P: any precise_ip will do, the higher the better */
	bool weak; /* W: its group may be broken up */

	/* Set while planning. */
	bool all_tasks; /* It is opened per CPU, for every task. */
	bool may_need_all_tasks; /* some kernels cannot tie its PMU to a task */
	bool is_spe; /* It writes a trace to the ring's AUX area, and no samples. */
	/* Its PMU samples every privilege level, so the recorder filters by the next two. */
	bool cannot_exclude;
	bool drop_kernel, drop_user;
	/*
	 * These say what the vendor's hook changed, as words to follow the event's name. ->adapted
	 * tells of a departure from the request, and ->guarded of an addition to it.
	 */
	const char *adapted, *guarded;
	int topdown_input; /* This is its position, from 1, in its PMU's top-down recipe. */
	int refused; /* a -errno, if it cannot be used */
	char why[256]; /* This says why it was refused, or else why it lost precision. */
};

typedef VEC(struct event) event_list;

/* Return how many events the group that starts at @first has. */
size_t event_list__group_size(const event_list *list, size_t first);

/* Set type and config for a name that the kernel defines, such as "cycles"; else false. */
bool event__set_generic(struct event *event, const char *name);

/* Assign @event to @pmu, keeping the meaning of a generic or raw config. */
void event__bind(struct event *event, const struct machine *machine, const struct pmu *pmu);

/* Add @modifiers to its name. */
void event__mark(struct event *event, const char *modifiers);

/* Return whether any core PMU can take @event: it is a generic hardware, cache or raw event. */
bool event__is_for_cores(const struct event *event);
/* Return whether @event is the generic hardware event @id, such as PERF_COUNT_HW_CPU_CYCLES. */
bool event__is_generic(const struct event *event, enum perf_hw_id id);
/* Return whether @event is cpu-clock or task-clock. */
bool event__is_clock(const struct event *event);

#endif
