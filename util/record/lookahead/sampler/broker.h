/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_BROKER_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_BROKER_H

/*
 * In the recorder: the thread that does, for one CPU's worker, the two things that take
 * privileges. It opens a thread's files, and it stops a thread. It does so only for threads that
 * the timer has just found.
 */

#include "util/record/lookahead/sampler/backlog.h"
#include "util/record/lookahead/sandbox/sandbox.h"
#include "util/record/lookahead/sampler/stop.h"
#include "util/record/session/evlist.h"

struct broker {
	struct channel *channel;
	struct sandbox *sandbox;
	struct backlog *backlog;
	struct evlist *first_ticks; /* or NULL */
	int end_fd; /* readable once sampling is to end */

	/* Of the ticks that never reached the worker; to be read once it has ended. */
	u64 outcomes[OUTCOME_MAX];
	atomic_uint late_stops;
	atomic_ullong served; /* as in struct run_stats, for ticks from broker__post() */

	pthread_t thread;
	bool started;
	int mailbox[2];
	struct ring_view ticks, first_ticks_view;
	struct stops stops;
	pid_t stopped; /* the thread that the worker is running ahead of */
	struct spacing spacing;
	u64 unsampled; /* time that no tick from broker__post() has been sampled for */
	u64 arrears; /* time of the stops that have not given a sample */
};

/* Set the members up to ->end_fd, and zero the others, first. */
int broker__start(struct broker *broker, struct error *err);
/* Wait for its end, once ->end_fd is readable. Also if it has not been started. */
void broker__join(struct broker *broker);

/* Where the kernel gives no timer: have it stop and sample a thread. Never blocks. */
void broker__post(struct broker *broker, const struct tick *tick);

#endif
