/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_STOP_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_STOP_H

#include <time.h>
#include "util/base/vec.h"
#include "util/record/lookahead/sandbox/channel.h"

struct stop {
	struct tick tick; /* ->period is 0 if the thread is not to be sampled */
	int signal; /* one that was on its way to the thread */
};

struct pending_stop {
	struct tick tick;
	bool finishing; /* the stop has come and cut a transfer short, whose rest is under way */
	struct model_transfer transfer;
};

/*
 * Brief ptrace stops. A thread stops only when it next gets a CPU, which can take long, so
 * several may be pending. Only the thread that initialised this may use it; if that thread or
 * the process ends, the kernel lets every stopped thread go.
 */
struct stops {
	const struct arch_model_ops *ops;
	VEC(struct pending_stop) pending;
	bool ending; /* transfers are left unfinished */
	timer_t alarm;
	bool has_alarm;
};

void stops__init(struct stops *stops, const struct arch_model_ops *ops);
/* Waits a little for the stops that are pending, and lets those threads go. */
void stops__exit(struct stops *stops);

/* Ask the thread to stop: 0 or -errno. */
int stops__request(struct stops *stops, const struct tick *tick);
/* Find a thread that has stopped; with @linger, wait a moment for one. It must be released. */
bool stops__next(struct stops *stops, bool linger, struct stop *stop);
void stops__release(struct stops *stops, const struct stop *stop);

/* Whether the system allows ptrace at all: 0 or -errno. */
int stops__check_access(void);

#endif
