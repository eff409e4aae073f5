/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_STOP_H
#define AUTOFDO_UTIL_LOOKAHEAD_STOP_H

#include <time.h>
#include "arch/model.h"
#include "util/base/vec.h"

/* A thread that is due a sample, which will stand for @period ns of its CPU time. */
struct tick {
	pid_t pid, tid;
	u64 period;
};

struct stop {
	struct tick tick; /* ->period is 0 if the thread stopped for a reason of its own */
	int signal; /* one that was on its way to the thread */
};

/*
 * Brief ptrace stops. A thread stops only when it next gets a CPU, which can take long, so
 * several may be pending. Only the thread that initialised this may use it; if that thread or
 * the process ends, the kernel lets every stopped thread go.
 */
struct stops {
	const struct arch_model_ops *ops;
	VEC(struct tick) pending;
	timer_t alarm;
	bool has_alarm;
};

void stops__init(struct stops *stops, const struct arch_model_ops *ops);
void stops__exit(struct stops *stops);

/* Ask the thread to stop: 0 or -errno. */
int stops__request(struct stops *stops, const struct tick *tick);
/* Find a thread that has stopped; with @linger, wait a moment for one. It must be released. */
bool stops__next(struct stops *stops, bool linger, struct stop *stop);
void stops__release(struct stops *stops, const struct stop *stop);

/* Whether the system allows ptrace at all: 0 or -errno. */
int stops__check_access(void);

#endif
