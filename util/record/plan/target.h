/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PLAN_TARGET_H
#define AUTOFDO_UTIL_RECORD_PLAN_TARGET_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>
#include "util/base/vec.h"
#include "util/record/pmu/cpuset.h"

/* This says which tasks and CPUs are measured, and lists those tasks from /proc. */

typedef VEC(pid_t) pid_list;

/*
 * This lists the open evlists that wait for the end of --delay. Zero-initialize it; evlist.c fills
 * it.
 */
struct delayed_start {
	struct evlist *first;
};

/*
 * The target is every task, some running tasks, or a workload. It includes their future
 * descendants.
 */
struct target {
	const char *pid_text, *tid_text; /* -p, -t */
	const char *cpu_text; /* -C */
	bool system_wide; /* -a */
	bool with_descendants; /* -p also means those that the processes have already forked */
	/*
	 * Unless NULL, measuring starts at delayed_start__enable(), not at a workload's exec. The
	 * workload runs by then, like the processes of -p, and its orphans are our children.
	 */
	struct delayed_start *delayed;

	pid_list pids, tids;
	/* If no option names a target, this is our child, which waits before its exec. */
	pid_t workload;
	const char *command; /* This is the workload's argv[0]. */
	pid_t helper; /* A process of ours that, with its descendants, is never among the targets. */
};

/*
 * Return whether the options or a command name any target. As in perf, -C alone means -a on those
 * CPUs.
 */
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

/*
 * Append the processes whose threads are all measured, parents first: those of -p or the workload,
 * and such descendants as are included.
 */
void target__processes(const struct target *target, pid_list *pids);
/* Return whether the user named thread @tid or its process, unlike a descendant that we found. */
bool target__names(const struct target *target, pid_t tid);
/* Append the target's current threads. A system-wide target adds none. */
void target__threads(const struct target *target, pid_list *tids);
/* Return whether any of ->pids and ->tids still runs. */
bool target__alive(const struct target *target);

/* Find the file that running ->command would execute, as execvp() does. False if there is none. */
bool target__find_command(const struct target *target, char path[PATH_MAX]);

bool pid_list__has(const pid_list *list, pid_t pid);
/* Append the threads of process @pid, or all processes if @pid is 0. */
void task__list(pid_t pid, pid_list *ids);
/* Return the number after "@key:" in /proc/@tid/status, read in @base; -1 if the task is gone. */
long long task__status(pid_t tid, const char *key, int base);

#endif
