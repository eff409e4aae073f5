/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_FILTER_H
#define AUTOFDO_UTIL_RECORD_SESSION_FILTER_H

#include "util/base/hashmap.h"
#include "util/perfdata/order.h"
#include "util/record/plan/target.h"
#include "util/record/session/recording.h"

/*
 * Some PMUs can only sample all tasks. This filter then keeps the records of the target and its
 * descendants. It learns of forks and exits from the records, so it takes them in time order.
 */
struct filter {
	struct order order;
	struct recording *rec;
	const struct target *target;
	struct hashmap tasks; /* tid -> pid, besides the threads of attached processes */
	/* This workload still runs our code, so it is recorded only from its exec on. */
	pid_t awaited;
};

/* Call when the events are enabled. */
void filter__init(struct filter *filter, const struct target *target, struct recording *rec);
void filter__exit(struct filter *filter);
/* Queue @record, which an event with @attr wrote. Drive ->order to deliver it. */
int filter__push(struct filter *filter, const struct perf_event_attr *attr,
		 const struct perf_event_header *record, struct error *err);

#endif
