/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PLAN_RECORD_EVENTS_H
#define AUTOFDO_UTIL_RECORD_PLAN_RECORD_EVENTS_H

#include "util/record/plan/sampling.h"

/* This plans the sampling events of `record`: our own for a method, or those of -e. */

/*
 * Each of these fills in an empty @plan. After a failure, @err has the bare cause and the
 * way out, and @plan needs plan__reset().
 */

/* Our own events for @method, which is lbr, spe, precise or timer. */
int plan__method(struct plan *plan, const struct sampling *sampling, enum method method,
		 struct error *err);

/*
 * The events that the user @typed, with branch stacks of @branch_type unless that is 0.
 * -ECANCELED says that a group failed, which is not to be replaced: see opener.h.
 */
int plan__typed(struct plan *plan, const struct sampling *sampling, const event_list *typed,
		u64 branch_type, struct error *err);

#endif
