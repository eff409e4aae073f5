/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_REPORT_H
#define AUTOFDO_UTIL_LOOKAHEAD_REPORT_H

#include "util/lookahead/runner.h"
#include "util/lookahead/task.h"
#include "util/record/recording.h"

/* Runs as perf.data records. These hold code addresses only: no registers, and no data. */

#define REPORT_SAMPLE_TYPE (PLAN_SAMPLE_TYPE | PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK)

/* Write @run as one sample or, if no record can hold it, as several that share @period. */
void report__run(struct recording *rec, const struct task *task, const struct model_run *run,
		 u64 time, u64 period);
/* Where the kernel writes none: records for those of the last run's mappings that are new. */
void report__mappings(struct recording *rec, struct task *task, struct runner *runner, u64 time);

#endif
