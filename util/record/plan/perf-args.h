/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PLAN_PERF_ARGS_H
#define AUTOFDO_UTIL_RECORD_PLAN_PERF_ARGS_H

#include "util/record/plan/plan.h"

/*
 * In a perf that has us built in, `perf mem record` takes its events from our plan and leaves the
 * recording to perf. This divides that command's options between the two, and spells out the plan
 * as further options for perf's recorder.
 */
struct perf_args {
	VEC(const char *) for_us, for_perf; /* The caller frees both lists. */
	const char **command; /* the workload, which may be empty */
	bool is_record; /* The subcommand of `perf mem` is `record`. */
	bool own_recorder; /* Only our recorder supports one of the options. */
};

/* Fill the zeroed @args from @argv. Return false if that asks for help, or not for a recording. */
bool perf_args__split(struct perf_args *args, const char **argv);
/* Append the events of @plan, the workload and a final NULL to ->for_perf. */
void perf_args__add_plan(struct perf_args *args, const struct plan *plan);
/*
 * Return true if perf's recorder cannot run @plan. It keeps every sample that it gets, and sets no
 * term that an event's name lacks.
 */
bool plan__needs_own_recorder(const struct plan *plan);

#endif
