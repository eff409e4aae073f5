/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PLAN_PLAN_H
#define AUTOFDO_UTIL_PLAN_PLAN_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/perf_event.h>
#include <linux/types.h>
#include "util/base/vec.h"
#include "util/pmu/cpuset.h"

enum method {
	METHOD_AUTO,
	METHOD_LBR,
	METHOD_LOOKAHEAD,
	METHOD_PRECISE,
	METHOD_TIMER,
	METHOD_MAX
};
extern const char *const method_names[METHOD_MAX];

/* Every event that is recorded has at least these, and sample_id_all. */
#define PLAN_SAMPLE_TYPE \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* How a sample of such an event starts. */
struct sample_head {
	struct perf_event_header header;
	u64 id, ip;
	u32 pid, tid;
	u64 time;
};

struct plan_event {
	char *name;
	struct perf_event_attr attr;
	struct cpuset cpus; /* if empty, it follows a task on any CPU */
	size_t leader; /* index in the plan: its own, or that of the group's first event */
	/* Open it for every task, whatever the target; the recorder keeps the target's records. */
	bool all_tasks;
	/* The PMU cannot leave these samples out, so the recorder does. */
	bool drop_kernel, drop_user;
	VEC(u64) ids; /* the kernel's, once it is open */
};

/* What to open and why: plain data. Zeroed is empty. */
struct plan {
	enum method method;
	VEC(struct plan_event) events;
	char *tracing_data; /* the header section for tracepoints, if there are any */
	size_t tracing_data_size;
	VEC(char *) notes; /* choices that the user is told of, a line each */
};

/* Append a copy of @attr as an event that leads itself, or return NULL. @cpus may be NULL. */
struct plan_event *plan__add(struct plan *plan, const char *name,
			     const struct perf_event_attr *attr, const struct cpuset *cpus);
int plan__note(struct plan *plan, const char *fmt, ...) __printf(2, 3);
void plan__exit(struct plan *plan);

#endif
