/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_WORKER_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_WORKER_H

/*
 * The sandbox's threads. Each worker is pinned to one CPU and does the jobs that it is sent there.
 * While it runs it keeps the sampled thread off that CPU.
 */

#include "util/base/vec.h"
#include "util/record/lookahead/sandbox/channel.h"
#include "util/record/pmu/cpuset.h"

/* The recorder fills this in, and each sandbox inherits it. */
struct sandbox_config {
	const struct arch_model_ops *ops;
	size_t depth;
	const struct cpuset *online;
	VEC(struct channel) channels;
};

/* Make all that the workers share. Call this while files may still be opened and code mapped. */
int workers__init(const struct sandbox_config *config, struct error *err);
/* Start a worker for each channel, and wait until all need no more than the filter allows. */
int workers__start(struct error *err);
/* Let them take jobs, for as long as the process lasts. */
void workers__release(void);

#endif
