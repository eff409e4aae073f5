// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <linux/time64.h>
#include "util/record/stat/reading.h"

/* The value of the generic event @id on the same PMU as @like, or 0. */
static double sibling_value(const struct counters *counters, const struct event *like,
			    enum perf_hw_id id)
{
	vec__for_each(&counters->list, counter)
		if (counter->event->pmu == like->pmu && event__is_generic(counter->event, id) &&
		    counter->event->attr.exclude_user == like->attr.exclude_user &&
		    counter->event->attr.exclude_kernel == like->attr.exclude_kernel)
			return counter->value;
	return 0;
}

static void reading__set_metric(struct reading *reading, double value, double base,
				const char *unit)
{
	if (base > 0) {
		reading->metric = value / base;
		reading->metric_unit = unit;
	}
}

struct reading counter__reading(const struct counter *counter, const struct counters *counters,
				u64 elapsed)
{
	const struct event *event = counter->event;
	struct reading reading = { .value = counter->value, .unit = event->unit ?: "" };
	double value = counter->value;

	reading.decimals = event->scale != floor(event->scale) ? 2 : 0;
	if (event->refused || !counter->counted) {
		reading.status = event->refused ? "not supported" : "not counted";
	} else if (event__is_clock(event)) {
		reading = (struct reading){ .value = value / NSEC_PER_MSEC,
					    .decimals = 2,
					    .unit = "msec" };
		reading__set_metric(&reading, value, elapsed, "CPUs utilized");
	} else if (event__is_generic(event, PERF_COUNT_HW_INSTRUCTIONS)) {
		reading__set_metric(&reading, value,
				    sibling_value(counters, event, PERF_COUNT_HW_CPU_CYCLES),
				    "insn per cycle");
	} else if (event__is_generic(event, PERF_COUNT_HW_BRANCH_MISSES)) {
		reading__set_metric(&reading, 100 * value,
				    sibling_value(counters, event,
						  PERF_COUNT_HW_BRANCH_INSTRUCTIONS),
				    "% of all branches");
	}
	return reading;
}
