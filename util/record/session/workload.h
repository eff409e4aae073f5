/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_WORKLOAD_H
#define AUTOFDO_UTIL_RECORD_SESSION_WORKLOAD_H

#include "util/base/texts.h"
#include "util/record/session/signals.h"

/*
 * The user's command, as a child with the environment, streams, limits and signal
 * state that the user gave us. We never signal it but to pass on a signal sent to us.
 */
struct workload {
	const char **argv;
	struct signals *signals;
	pid_t pid; /* 0 before it is prepared, and once it has ended */
	int status; /* Once it has ended, this is the exit status that a shell would give. */
	int link; /* This socket connects us to it until its exec. */
};

/* Fork the workload, which then waits before its exec. @env, which may be NULL, adds variables. */
int workload__prepare(struct workload *workload, const char **argv, const struct texts *env,
		      struct signals *signals, struct error *err);
/*
 * Let the workload exec. If that fails, it has exited. With @adopt_orphans, those of its
 * descendants that lose their parents, as daemons do, become our children, which they can notice.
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
