/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_SANDBOX_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_SANDBOX_H

/*
 * The process in which the workers run other programs' code, as the recorder sees it. It has no
 * privileges, and is given the files and registers of only one owner's threads in its life.
 * lookahead.txt has the threat model. All calls but sandbox__send() are for the main thread.
 */

#include "util/record/lookahead/sampler/sampler.h"

struct sandbox {
	struct sampler_config *config;
	atomic_int pid; /* 0 if none runs */
	unsigned int crashes;

	int control; /* a socket that hangs up when it ends */
	pthread_rwlock_t lock; /* held for writing while it is replaced */
	atomic_ullong owner; /* as task__owner(); 0 until it is sent something */
	atomic_bool wrong_owner; /* another's thread has been refused */
	u64 started, min_life;
};

/* Start it, and wait until it is confined. Borrows @config. Exit also after a failure. */
int sandbox__init(struct sandbox *sandbox, struct sampler_config *config, struct error *err);
void sandbox__exit(struct sandbox *sandbox);
/* Call now and then: replaces a sandbox that has crashed or hangs, or that has the wrong owner. */
void sandbox__watch(struct sandbox *sandbox);

/* As channel__send(), for what belongs to thread @tid. False if the sandbox may not have that. */
bool sandbox__send(struct sandbox *sandbox, pid_t tid, int socket, const void *message, size_t size,
		   const int *fds);

#endif
