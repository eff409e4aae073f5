/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TRACER_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TRACER_H

#include <time.h>
#include "util/base/vec.h"
#include "util/record/lookahead/sampler/transfers.h"
#include "util/record/lookahead/sandbox/channel.h"

struct stop {
	struct tick tick; /* ->period is 0 if the thread is not to be sampled */
	int signal; /* the signal that was on its way to the thread, or 0 */
};

struct pending_stop {
	struct tick tick;
	bool finishing; /* the stop cut a transfer short, and the thread is moving the rest */
	struct transfer transfer;
};

/*
 * Brief ptrace stops. A thread stops only when it next gets a CPU, which can take long, so
 * several may be pending. Only the thread that initialised this may use it; if that thread or
 * the process ends, the kernel lets every stopped thread go.
 */
struct tracer {
	const struct arch_model_ops *ops;
	VEC(struct pending_stop) pending;
	bool ending; /* the recording is ending, so no more transfers are finished */
	timer_t alarm; /* ends a wait for a stop */
	bool has_alarm;
	/* These threads are executing a privileged program again. A stop would make them start over. */
	struct {
		pid_t tid;
		u64 until;
	} spared[64];
};

void tracer__init(struct tracer *tracer, const struct arch_model_ops *ops);
/* Waits a little for the stops that are pending, and lets those threads go. */
void tracer__exit(struct tracer *tracer);

/* Ask the thread to stop: 0 or -errno. */
int tracer__request(struct tracer *tracer, const struct tick *tick);
/* Find a thread that has stopped; with @linger, wait a moment for one. It must be released. */
bool tracer__next(struct tracer *tracer, bool linger, struct stop *stop);
void tracer__release(struct tracer *tracer, const struct stop *stop);

/* Whether the system allows ptrace at all: 0 or -errno. */
int tracer__check_access(void);

#endif
