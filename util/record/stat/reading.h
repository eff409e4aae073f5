/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_STAT_READING_H
#define AUTOFDO_UTIL_RECORD_STAT_READING_H

#include "util/record/stat/counters.h"

/*
 * This turns a counter's value into what `perf stat` shows for it: the value in its usual unit, and
 * any metric that is derived from it, such as instructions per cycle.
 */

struct reading {
	const char *status; /* Why it has no value; NULL if it has one. */
	double value;
	int decimals;
	const char *unit;
	double metric;
	const char *metric_unit; /* NULL if there is no metric. */
};

/* @counter is one of @counters, which were read after @elapsed nanoseconds. */
struct reading counter__reading(const struct counter *counter, const struct counters *counters,
				u64 elapsed);

#endif
