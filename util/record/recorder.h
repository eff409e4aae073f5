/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_RECORDER_H
#define AUTOFDO_UTIL_RECORD_RECORDER_H

#include "util/plan/target.h"
#include "util/record/recording.h"
#include "util/record/source.h"
#include "util/record/workload.h"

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
	double duration; /* seconds; 0 for no limit */
	VEC(const char *) cmdline; /* for the header; ends with NULL */
	bool needs_kernel; /* fail if its addresses are hidden */

	struct machine machine;
	struct signals signals;
	struct workload workload;
	struct recording rec;
	bool has_file; /* ->file holds this run's samples, even if the run then failed */
	bool rec_ready;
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
