/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PLAN_OPENER_H
#define AUTOFDO_UTIL_RECORD_PLAN_OPENER_H

#include "util/record/plan/plan.h"

/* This tries each event, and drops features such as precision until the kernel accepts it. */
struct opener {
	const struct machine *machine;
	struct plan *plan; /* takes the reasons and warnings */
	bool force; /* Split the user's groups too if they do not open whole. */
	bool strict; /* Dropping anything that was asked for is an error. */
	bool wants_kernel; /* Kernel samples were asked for, so going without them is reported. */
	unsigned int least_precision;
};

/*
 * Drop features from each event of @list until it opens, or mark it as refused. An event that
 * cannot stay in its group is opened alone. Fail with -ECANCELED if a group that the user typed
 * does not open whole, or if ->strict is set and something that was asked for is dropped.
 */
int opener__settle(const struct opener *opener, event_list *list, struct error *err);
/* The same for one event that is in no group. */
int opener__settle_alone(const struct opener *opener, struct event *event, struct error *err);

/* Warn of the refused events, a line for each cause; or fail, if ->strict. */
int opener__report(const struct opener *opener, const event_list *list, struct error *err);

/* Mark @event as unusable, for a cause that the opener cannot see. */
void event__refuse(struct event *event, int code, const char *why);

/* Leave out the groups that have none of @cpus, and bind the others to those. */
void event_list__restrict(event_list *list, const struct cpuset *cpus);

/* Return 0 if some event is usable. Otherwise return the first refusal, with its cause in @err. */
int event_list__check_any(const event_list *list, struct error *err);

#endif
