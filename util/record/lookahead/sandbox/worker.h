/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_WORKER_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_WORKER_H

/*
 * In the sandbox: the thread that takes one CPU's samples. It is pinned there and a tick wakes
 * it, so by waking it holds the sampled thread off the CPU, without that thread seeing anything.
 */

#include <semaphore.h>
#include "util/record/lookahead/sampler/sampler.h"

/*
 * Start one, for as long as the sandbox lasts. It posts @ready once it needs no more than the
 * seccomp filter allows, and runs nothing until @confined is posted.
 */
int worker__start(struct sampler *sampler, struct channel *channel, sem_t *ready, sem_t *confined,
		  struct error *err);

#endif
