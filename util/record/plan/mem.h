/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PLAN_MEM_H
#define AUTOFDO_UTIL_RECORD_PLAN_MEM_H

#include "util/record/plan/sampling.h"

/* This plans the events that sample memory accesses, on each core type. */

#define MEM_LOADS 1
#define MEM_STORES 2

/* What the user asked `mem record` for, beyond the rate and the call chains. */
struct mem_request {
	unsigned int kinds; /* MEM_LOADS, MEM_STORES; 0 for both */
	/* A load is sampled only if it takes this many cycles; 0 means the default. */
	unsigned int latency;
	bool user_only, kernel_only;
	bool physical, page_size;
};

/* Plan memory sampling on every PMU that can do it. On failure @err has the bare cause. */
int plan__mem(struct plan *plan, const struct sampling *sampling, const struct mem_request *request,
	      struct error *err);

/*
 * Say which of @sampling's CPUs @plan cannot sample, if any. With @confine, also take those
 * from the affinity of @task (0 for this process), and fail if none would be left.
 */
int plan__mem_confine(struct plan *plan, const struct sampling *sampling, bool confine, pid_t task,
		      struct error *err);

#endif
