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
	const char *joiner; /* goes between @name and more modifiers; NULL if the user named it */
	struct perf_event_attr attr;
	const struct pmu *pmu; /* NULL for software events, tracepoints and absent hardware */
	struct cpuset cpus; /* where it can be opened */
	double scale; /* turns its count into: */
	const char *unit; /* that of its alias, or NULL */
	bool member; /* it belongs to the group of the event before it */
	bool typed; /* the user asked for it */
	bool has_levels; /* u, k or h was given */
	bool best_precision; /* P: any precise_ip will do, the higher the better */
	bool weak; /* W: its group may be broken up */

	/* Set while planning. */
	bool all_tasks; /* it is opened per CPU, for every task */
	bool may_need_all_tasks; /* some kernels cannot tie its PMU to a task */
	bool is_spe; /* it writes a trace to the ring's AUX area, and no samples */
	bool cannot_exclude; /* its PMU samples every privilege level, so the recorder drops: */
	bool drop_kernel, drop_user;
	/* What a vendor changed, to follow its name in a sentence: of the request, or besides it. */
	const char *adapted, *guarded;
	int topdown_input; /* its place, from 1, in its PMU's top-down recipe */
	int refused; /* a -errno, if it cannot be used */
	char why[256]; /* the cause of that, or else of its loss of precision */
};

typedef VEC(struct event) event_list;

/* How many events the group that starts at @first has. */
size_t event_list__group_size(const event_list *list, size_t first);

/* Set type and config for a name that the kernel defines, such as "cycles"; else false. */
bool event__set_generic(struct event *event, const char *name);

/* Hand @event to @pmu, keeping the meaning of a generic or raw config. */
void event__bind(struct event *event, const struct machine *machine, const struct pmu *pmu);

/* Add @modifiers to its name. */
void event__mark(struct event *event, const char *modifiers);

/* A generic hardware event, a cache event or a raw one: any core PMU can take it. */
bool event__is_for_cores(const struct event *event);
/* It is the generic hardware event @id, such as PERF_COUNT_HW_CPU_CYCLES. */
bool event__is_generic(const struct event *event, enum perf_hw_id id);
/* cpu-clock or task-clock. */
bool event__is_clock(const struct event *event);

#endif
