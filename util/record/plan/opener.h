/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PLAN_OPENER_H
#define AUTOFDO_UTIL_RECORD_PLAN_OPENER_H

#include "util/record/plan/plan.h"

/* This tries each event, and drops features such as precision until the kernel accepts it. */
struct opener {
	const struct machine *machine;
	struct plan *plan; /* takes the reasons and warnings */
	bool force; /* be as tolerant with the user's groups as with ours */
	bool strict; /* every loss is an error */
	bool wants_kernel; /* having to leave the kernel out is a loss */
	unsigned int least_precision;
};

/*
 * Step each event of @list down until it opens, or mark it as refused. An event that cannot
 * stay in its group goes on alone, if it can. Fails with -ECANCELED where a group that the
 * user typed does not open whole, and if ->strict where a step is a loss.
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

/* 0 if some event is not refused; else the first refusal, with its bare cause in @err. */
int event_list__check_any(const event_list *list, struct error *err);

#endif
