/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PLAN_PLAN_H
#define AUTOFDO_UTIL_RECORD_PLAN_PLAN_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/perf_event.h>
#include <linux/types.h>
#include "util/base/texts.h"
#include "util/record/pmu/event.h"

/* A plan lists the events to open, and why those. Recording opens it; --dry-run prints it. */

enum method {
	METHOD_AUTO,
	METHOD_LBR,
	METHOD_LOOKAHEAD,
	METHOD_PRECISE,
	METHOD_TIMER,
	METHOD_SPE,
	METHOD_QEMU,
	/* The user's own event gives imprecise addresses. --method cannot name this. */
	METHOD_EVENT,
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
	struct cpuset cpus; /* If this is empty, the event follows a task on any CPU. */
	/* This is the index of its group's first event in the plan, or else its own. */
	size_t leader;
	/* Open it for every task, whatever the target; the recorder keeps the target's records. */
	bool all_tasks;
	/* The PMU cannot leave these samples out, so the recorder does. */
	bool drop_kernel, drop_user;
	bool is_spe; /* It writes a trace to the ring's AUX area, and no samples. */
	bool offline; /* All its CPUs are offline, so it is not opened. */
	VEC(u64) ids; /* These are the kernel's sample ids, once the event is open. */
};

/* A plan is plain data. A zero-initialized one is empty. */
struct plan {
	enum method method;
	VEC(struct plan_event) events;
	const char
		*guest_arch; /* Unless NULL, the samples are of an emulated machine of this kind. */
	char *tracing_data; /* the header section for tracepoints, if there are any */
	size_t tracing_data_size;
	struct texts warnings; /* These tell of what was asked for and cannot be had. */
	struct texts notes; /* choices that the user is told of */
	struct texts reasons; /* These explain every other fallback. -v and --dry-run show them. */
};

/* Append a copy of @attr as an event that is in no group. @cpus may be NULL. */
struct plan_event *plan__add(struct plan *plan, const char *name,
			     const struct perf_event_attr *attr, const struct cpuset *cpus);
/* Append those of @list that are not refused, and the formats of their tracepoints. */
int plan__add_events(struct plan *plan, const event_list *list, struct error *err);
/*
 * Remove from the events any CPUs that have gone offline since the trials, and warn. Return false
 * if there are none.
 */
bool plan__drop_offline(struct plan *plan, bool system_wide);
/* As machine__limit_frequency(), with a note for the user. */
bool plan__limit_frequency(struct plan *plan, struct perf_event_attr *attr);
/* Return how many events the one at index @leader leads, itself included; 0 if it is a member. */
size_t plan__group_size(const struct plan *plan, size_t leader);

/* Return the event that writes an Arm SPE trace, or NULL. */
const struct plan_event *plan__spe(const struct plan *plan);
/* Clear @plan after a failed attempt, but keep its reasons. */
void plan__reset(struct plan *plan);
void plan__exit(struct plan *plan);

/* Each of these adds a line, unless it is there already. */
#define plan__warn(plan, ...) texts__add_once(&(plan)->warnings, __VA_ARGS__)
#define plan__note(plan, ...) texts__add_once(&(plan)->notes, __VA_ARGS__)
#define plan__reason(plan, ...) texts__add_once(&(plan)->reasons, __VA_ARGS__)

#endif
