/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_WORKLOAD_H
#define AUTOFDO_UTIL_RECORD_SESSION_WORKLOAD_H

#include "util/record/session/signals.h"

/*
 * The user's command, as a child with the environment, streams, limits and signal
 * state that the user gave us. We never signal it but to pass on a signal sent to us.
 */
struct workload {
	const char **argv;
	struct signals *signals;
	pid_t pid; /* 0 before it is prepared, and once it has ended */
	int status; /* then, the exit status that stands for its end */
	int link; /* a socket to it, until its exec */
};

/* Fork it, held before its exec. */
int workload__prepare(struct workload *workload, const char **argv, struct signals *signals,
		      struct error *err);
/*
 * Let it exec. If that fails, it is gone. With @adopt_orphans, its descendants that lose their
 * parents, as daemons do, become our children, which they can see.
 */
int workload__start(struct workload *workload, bool adopt_orphans, struct error *err);
/* End a workload that was prepared but not started; otherwise do nothing. */
void workload__cancel(struct workload *workload);

/*
 * Reap the children that have ended, and tell whether the workload still runs. Another
 * thread that waits for a task it traces must leave exits alone, with WNOWAIT.
 */
bool workload__runs(struct workload *workload);
/* Wait up to @timeout_ms (-1: no limit) for its end, passing signals on. False if it still runs. */
bool workload__wait(struct workload *workload, int timeout_ms);

#endif
