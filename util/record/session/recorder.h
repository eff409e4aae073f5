/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_RECORDER_H
#define AUTOFDO_UTIL_RECORD_SESSION_RECORDER_H

#include "util/record/plan/target.h"
#include "util/record/session/recording.h"
#include "util/record/session/source.h"
#include "util/record/session/workload.h"

/* This runs a recording from start to end: the workload, the source, the limits and the file. */

/* When to go on in a new file, as with perf's --switch-output. SIGUSR2 does it in any case. */
struct switch_rule {
	bool enabled;
	u64 size; /* Switch at this many bytes, unless it is 0. */
	u64 interval; /* Switch after this many nanoseconds, unless it is 0. */
};

/* What the recorder's main thread tells its caller during a run. Neither call may block. */
struct recorder_hooks {
	/* A part of the recording is finished, and has the name @path. */
	void (*part)(void *ctx, const char *path);
	/* The records so far are in the file. Returns true to end the recording. */
	bool (*round)(void *ctx);
};

/*
 * One run of a recording command:
 *
 *	recorder__init(); open a source on ->target; recorder__run(); use the file;
 *	recorder__exit().
 */
struct recorder {
	/* Set by the caller; the rest is zeroed. */
	struct target target;
	struct writer_options file;
	unsigned int delay; /* milliseconds before sampling starts */
	double duration; /* Sampling lasts this many seconds; 0 means no limit. */
	struct switch_rule switch_output;
	const struct recorder_hooks *hooks; /* may be NULL, unless ->switch_output is enabled */
	void *hooks_ctx;
	VEC(const char *) cmdline; /* This goes into the file's header. It ends with NULL. */
	struct texts env; /* These NAME=VALUE are added to the workload's environment. */
	struct messages messages; /* These are the whole command's. The caller sets only ->show. */
	bool needs_kernel; /* Fail if the kernel's addresses are hidden. */

	struct machine machine;
	struct signals signals;
	struct workload workload;
	struct recording rec;
	bool has_file; /* ->file holds this run's samples, even if the run then failed */
	bool rec_ready;
	struct delayed_start delayed;
	/* These are for ->switch_output. After the run, ->file names the last part. */
	unsigned int nr_parts;
	char *last_part;
	u64 next_switch;
};

/*
 * Prepare @command, which may be empty, as the workload, in a recorder process that
 * then leaves the session. That process gets 0. The caller's own gets 1 when all is
 * over, with the exit status in *@status. Call recorder__exit() in any case.
 */
int recorder__init(struct recorder *recorder, const char **command, int *status, struct error *err);

/*
 * Record from @source until the workload or the target ends, a limit is reached or a
 * signal comes, and finish the file. No limit or failure ends the workload.
 */
int recorder__run(struct recorder *recorder, struct source *source, struct error *err);

/* Wait for a workload that still runs. Returns its exit status, or 0 if none ran. */
int recorder__wait(struct recorder *recorder);
void recorder__exit(struct recorder *recorder);

#endif
