/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_DUTY_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_DUTY_H

/*
 * The timer's duty cycle. Its period must be short for short tasks to be seen, but in a virtual
 * machine each tick, and each switch to a thread that has the timer, can cost tens of
 * microseconds. So a thread turns it on for only a part of the time.
 */

#include <pthread.h>
#include "util/record/lookahead/sampler/throttle.h"
#include "util/record/session/evlist.h"

struct duty_cycle {
	struct evlist *timer;
	const struct perf_event_attr *attr; /* the timer's */
	struct budget *budget;
	int end_fd; /* readable once sampling is to end */

	pthread_t thread;
	bool started;
};

/* Set the members up to ->end_fd first. If no thread can be had, the timer stays on. */
void duty_cycle__start(struct duty_cycle *duty);
/* Wait for its end, once ->end_fd is readable. Also if it has not been started. */
void duty_cycle__join(struct duty_cycle *duty);

#endif
