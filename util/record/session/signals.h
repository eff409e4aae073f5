/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_SIGNALS_H
#define AUTOFDO_UTIL_RECORD_SESSION_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include "util/base/error.h"

/*
 * This delivers SIGCHLD and the signals that end a measurement (INT, TERM, HUP, QUIT) through a
 * descriptor to poll. They stay blocked for the rest of the process's life.
 */
struct signals {
	int fd;
	int ending; /* the first ending signal, or 0 */
	int to_pass; /* This signal was sent only to us, so it must be passed on to a workload. */
	bool abandoned; /* the front process was killed */
	bool wants_switch; /* SIGUSR2 has come; whoever acts on it clears this */

	/* This is the signal state that the user started us with, which a workload gets back. */
	sigset_t user_mask;
	bool user_ignores_children;
	pid_t perf; /* the stock perf that ran us as `perf NAME`, or 0 */

	/* In the recorder, this is the pid of the front process. In that process it is 0. */
	pid_t front;
	sigset_t watched;
};

/* Call before starting any thread. */
int signals__init(struct signals *signals, struct error *err);
/* Take SIGUSR2 too, which asks for a new output file. Call it before signals__fork_front(). */
void signals__watch_switch(struct signals *signals);
void signals__exit(struct signals *signals);

/*
 * Fork. The child, which goes on with the work, gets 0. The parent stays in front, in
 * the shell's job: it passes signals on until the child ends, then gets 1 and the
 * child's exit status in *@status. The child can thus leave the session, and can
 * finish its file if the front is killed.
 */
int signals__fork_front(struct signals *signals, int *status, struct error *err);

/* Wait up to @timeout_ms for a signal or for input on @fds, and update the fields above. */
void signals__wait(struct signals *signals, const int *fds, size_t nr, int timeout_ms);
/* In a new child: undo signals__init(). */
void signals__restore(const struct signals *signals);

/* Return the exit status that stands for a child's @wait_status. */
int signals__exit_status(const struct signals *signals, int wait_status);

#endif
