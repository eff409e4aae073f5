/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_SANDBOX_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_SANDBOX_H

/*
 * The process in which the workers run other programs' code, as the recorder sees it. It has no
 * privileges, and is given the files and registers of only one owner's threads in its life.
 * lookahead.txt has the threat model. All calls but sandbox__send() are for the main thread.
 */

#include <pthread.h>
#include "util/record/lookahead/sandbox/worker.h"

struct sandbox {
	const struct sandbox_config *config;
	atomic_int pid; /* 0 if none runs */
	unsigned int crashes;

	int control; /* a socket that hangs up when it ends */
	pthread_rwlock_t lock; /* held for writing while it is replaced */
	atomic_ullong owner; /* as in struct task; 0 until it is sent a job */
	atomic_bool wrong_owner; /* a job for another owner's thread has been refused */
	u64 started, min_life; /* it is not replaced until it is @min_life ns old */
};

/* Start it, and wait until it is confined. Borrows @config. */
int sandbox__init(struct sandbox *sandbox, const struct sandbox_config *config, struct error *err);
void sandbox__exit(struct sandbox *sandbox);
/* Call now and then: replaces a sandbox that has crashed or hangs, or that has the wrong owner. */
void sandbox__watch(struct sandbox *sandbox);

/* Send @job to the worker of @channel. Fails if the sandbox has had jobs of another owner. */
bool sandbox__send(struct sandbox *sandbox, struct channel *channel, const struct job *job);

#endif
