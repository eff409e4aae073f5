/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PLAN_TARGET_H
#define AUTOFDO_UTIL_PLAN_TARGET_H

#include <stdbool.h>
#include <sys/types.h>
#include "util/base/vec.h"
#include "util/pmu/cpuset.h"

typedef VEC(pid_t) pid_list;

/* Whom to measure: every task, running tasks, or a workload. Descendants always count. */
struct target {
	const char *pid_text, *tid_text; /* -p, -t */
	const char *cpu_text; /* -C */
	bool system_wide; /* -a */

	pid_list pids, tids;
	pid_t workload; /* with none of the above: our child, held before its exec */
};

/* Whether the options, or a command, name anyone. As in perf, -C alone means -a on those CPUs. */
bool target__settle(struct target *target, bool has_command);
/* Fill in ->pids and ->tids from the options, and check that those tasks exist. */
int target__parse(struct target *target, struct error *err);
void target__exit(struct target *target);

/* Set @cpus to those of -C, which must be among @online, or else to @online. */
int target__cpus(const struct target *target, const struct cpuset *online, struct cpuset *cpus,
		 struct error *err);

static inline bool target__attaches(const struct target *target)
{
	return target->pids.nr || target->tids.nr;
}

/* Append the target's threads as they are now; none if it is system-wide. 0 or -ENOMEM. */
int target__threads(const struct target *target, pid_list *tids);
/* Whether any of ->pids and ->tids still runs. */
bool target__alive(const struct target *target);

/* Append the threads of process @pid, or all processes if @pid is 0. 0 or -ENOMEM. */
int task__list(pid_t pid, pid_list *ids);
/* The number after "@key:" in /proc/@tid/status, read in @base; -1 if the task is gone. */
long long task__status(pid_t tid, const char *key, int base);

#endif
