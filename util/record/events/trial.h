/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_EVENTS_TRIAL_H
#define AUTOFDO_UTIL_RECORD_EVENTS_TRIAL_H

#include "util/record/pmu/event.h"

/*
 * This asks the kernel what works by opening events. A trial measures only this process, and leaves
 * nothing behind.
 */

/*
 * Open @event, disabled, on this thread or for all tasks as it asks, behind @group_fd (or -1).
 * Returns a descriptor or -errno.
 */
int trial__open(const struct event *event, int group_fd);

/* Add to @offline those of @cpus that no longer take @attr, an event that has passed its trial. */
void trial__find_offline(struct perf_event_attr attr, bool all_tasks, const struct cpuset *cpus,
			 struct cpuset *offline);

/*
 * Return whether the kernel accepts the other fields of @attr on an idle user-space timer. A
 * failure sets errno.
 */
bool trial__takes(struct perf_event_attr attr);

enum trial_samples {
	TRIAL_SAMPLED,
	TRIAL_SILENT, /* It opens, but never fires. */
	TRIAL_EMPTY, /* Its samples lack the branch stacks or the data addresses. */
	TRIAL_UNKNOWN, /* It could not be tried, as on CPUs that we may not run on. */
};

#define TRIAL_WHY_SILENT \
	"the event opens, but never fires; a hypervisor or another program may hold the counters"

/*
 * Measure a busy loop with @event, for a millisecond or so if it works. That takes one sample if
 * the event is precise or has branch stacks, and otherwise none.
 */
enum trial_samples trial__sample(const struct event *event);
/* The same, until a sample has a data address. */
enum trial_samples trial__sample_addresses(const struct event *event);

/* Put in @err why the kernel refused @event with @code, and the least change that would help. */
void trial__explain(const struct event *event, const struct machine *machine, int code,
		    struct error *err);
/* Say why @machine has no core PMU, and what would give it one. */
const char *trial__why_no_pmu(const struct machine *machine);

#endif
