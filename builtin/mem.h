/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_BUILTIN_MEM_H
#define AUTOFDO_BUILTIN_MEM_H

#include "builtin/record-common.h"
#include "util/record/plan/mem.h"

/* This is what `perf mem-record-fix` shares with our hook in perf's own `perf mem record`. */

/* One run of `perf mem-record-fix`, or the planning for perf's own `perf mem record`. */
struct mem {
	struct recorder recorder;
	struct record_request request;
	struct mem_request wanted;
	bool list, no_pin, dry_run, json;
	struct plan plan;
};

/* Parse the options and leave the workload in @argv. Exit on wrong usage. */
void mem__parse(struct mem *mem, int argc, const char **argv);
/*
 * Fill in ->plan for ->recorder's machine and target. If only some CPUs can sample memory, confine
 * @task to those, unless it is -1.
 */
int mem__plan(struct mem *mem, pid_t task, struct error *err);

enum {
	MEM_LEFT_TO_PERF = 0,
	MEM_FAILED = -1, /* the error has been printed */
	/* perf's recorder cannot do it, so pass @argv to cmd_mem_record_fix(). */
	MEM_OWN_RECORDER = -2,
};

/*
 * A perf that has us built in calls this with the whole @argv of `perf mem`. It points
 * *@record_argv at the arguments for perf's own recorder, which live until the exit, and returns
 * their number or one of the values above. It may change this process's CPU affinity.
 */
int mem__perf_record_args(const char **argv, const char ***record_argv);

#endif
