/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PLAN_SAMPLING_H
#define AUTOFDO_UTIL_RECORD_PLAN_SAMPLING_H

#include "util/record/plan/opener.h"
#include "util/record/plan/target.h"

/* This holds the options of a recording, and applies them to the events of its plan. */

/* What the user asked `record` for. Zero or NULL leaves a choice to us. */
struct record_request {
	enum method method;
	VEC(const char *) events; /* each -e */
	u64 period; /* -c */
	u64 branch_period; /* This applies only to an event that has hardware branch stacks. */
	unsigned int freq; /* -F; UINT_MAX for "max" */
	bool branch_any; /* -b */
	const char *branch_filter; /* -j */
	const char *call_graph; /* -g is "fp" */
	bool kernel, force, strict;
	unsigned int pages; /* -m */
	unsigned int depth; /* look-ahead only */
	bool no_stop;
};

/*
 * This is a request that has been checked and put in the kernel's terms. Every plan that samples
 * starts from one.
 */
struct sampling {
	const struct machine *machine;
	const struct record_request *request;
	const struct target *target;
	struct cpuset cpus;
	bool user, kernel; /* These apply to events that name no privilege level. */
	bool wants_kernel; /* the user asked for it */
	bool strict;
	u64 sample_type; /* beyond PLAN_SAMPLE_TYPE and the period */
	/* This is the branch filter that the user asked for, or 0 for no branch stacks. */
	u64 branch_type;
	u32 stack_size;
	bool data_maps; /* track mappings that hold no code too */
};

/* Borrows its arguments, and needs no exit. */
int sampling__init(struct sampling *sampling, const struct machine *machine,
		   const struct record_request *request, const struct target *target,
		   struct error *err);

/*
 * Make @event sample as requested. @period is the default, or 0 for a default frequency. With a
 * @branch_type it records branch stacks.
 */
void sampling__apply(const struct sampling *sampling, struct event *event, u64 period,
		     u64 branch_type, struct plan *plan);

/* Return the opener for these events. */
struct opener sampling__opener(const struct sampling *sampling, struct plan *plan);

/*
 * Once the opener has settled @list, report what it dropped, add tracking of mappings and tasks,
 * and fill in @plan.
 */
int sampling__finish(const struct sampling *sampling, event_list *list, struct plan *plan,
		     struct error *err);

#endif
