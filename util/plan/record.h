/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PLAN_RECORD_H
#define AUTOFDO_UTIL_PLAN_RECORD_H

#include "util/plan/plan.h"
#include "util/plan/target.h"
#include "util/pmu/machine.h"

/* What the user asked `record` for. Zero or NULL leaves a choice to us. */
struct record_request {
	enum method method;
	VEC(const char *) events; /* each -e */
	u64 period; /* -c */
	unsigned int freq; /* -F; UINT_MAX for "max" */
	bool branch_any; /* -b */
	const char *branch_filter; /* -j */
	const char *call_graph; /* -g is "fp" */
	bool kernel, force, strict;
	unsigned int pages; /* -m */
	unsigned int depth; /* look-ahead only */
	bool no_stop;
};

/* Plan the events for @method, which is not auto or look-ahead. */
int plan__record(struct plan *plan, const struct machine *machine,
		 const struct record_request *request, enum method method,
		 const struct target *target, struct error *err);

#endif
