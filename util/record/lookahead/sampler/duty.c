// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/record/lookahead/sampler/duty.h"
#include "util/record/lookahead/sampler/ticks.h"

/* The timer is on for one part in this. Ticks in the kernel start no run, so a server needs more. */
#define USUAL_PARTS 14
#define KERNEL_PARTS 5
/* Every tick has been read by this long after it, so only one earlier number of parts is kept. */
#define PARTS_CHANGE_NS NSEC_PER_SEC
#define MOST_ON_NS (128 * NSEC_PER_MSEC)
/* With many threads, turning it on and off is dear. A cycle lasts this many times as long as that took. */
#define CYCLE_PER_SWITCH 400

/* False once sampling is to end. */
static bool duty_cycle__sleep(const struct duty_cycle *duty, u64 ns)
{
	struct pollfd end = { duty->end_fd, POLLIN, 0 };

	return ppoll(&end, 1, &(struct timespec){ ns / NSEC_PER_SEC, ns % NSEC_PER_SEC }, NULL) <=
	       0;
}

/* The CPU time that the ticks so far stand for. */
static u64 duty_cycle__sampled(const struct duty_cycle *duty)
{
	const struct perf_event_attr *attr = duty->attr;

	return evlist__written(duty->timer) /
	       tick_sample__size(__builtin_popcountll(attr->sample_regs_user)) *
	       attr->sample_period;
}

/*
 * Return the CPU time to sample in each cycle. It pays for just one run, because runs that come close
 * together tell little more than one of them does.
 */
static u64 duty_cycle__wanted(const struct duty_cycle *duty)
{
	return max_t(u64, duty->budget->user_gap / duty->budget->parts, duty->attr->sample_period);
}

/* How long to stay on next, if being on for @on ns has just sampled @sampled ns of CPU time. */
static u64 duty_cycle__adapt(const struct duty_cycle *duty, u64 on, u64 sampled)
{
	u64 wanted = duty_cycle__wanted(duty);

	/* A cycle has only a few ticks, so each one moves the length just a little. */
	on = on * 4 * wanted / (3 * wanted + min(sampled, 5 * wanted));
	return max(wanted, min(on, (u64)MOST_ON_NS));
}

/* Call this while the timer is off. */
static void choose_parts(struct budget *budget)
{
	unsigned int parts = budget->in_kernel ? KERNEL_PARTS : USUAL_PARTS;
	u64 now = clock__now();

	if (parts == budget->parts ||
	    (budget->parts && now - budget->parts_since < PARTS_CHANGE_NS))
		return;
	budget->earlier_parts = budget->parts;
	budget->parts_since = now;
	budget->parts = parts;
}

static void *duty_cycle__main(void *arg)
{
	struct duty_cycle *duty = arg;
	u64 on, was_on, spent = clock__read(CLOCK_THREAD_CPUTIME_ID);
	unsigned int seed = clock__now();

	evlist__disable(duty->timer);
	choose_parts(duty->budget);
	on = was_on = duty_cycle__wanted(duty);
	/* The pauses are random, so as not to keep step with the program. */
	while (duty_cycle__sleep(duty, was_on * (duty->budget->parts - 1) *
					       (0.75 + 0.5 * rand_r(&seed) / RAND_MAX))) {
		u64 sampled = duty_cycle__sampled(duty), before = spent, start;
		bool goes_on;

		evlist__resume(duty->timer);
		start = clock__now();
		goes_on = duty_cycle__sleep(duty, on);
		evlist__disable(duty->timer);
		/* On a crowded machine that can be far longer than was asked for. */
		was_on = clock__now() - start;
		if (!goes_on)
			break;

		choose_parts(duty->budget);
		spent = clock__read(CLOCK_THREAD_CPUTIME_ID);
		on = duty_cycle__adapt(duty, on, duty_cycle__sampled(duty) - sampled);
		on = max(on, (spent - before) * CYCLE_PER_SWITCH / duty->budget->parts);
	}
	return NULL;
}

void duty_cycle__start(struct duty_cycle *duty)
{
	duty->started = !pthread_create(&duty->thread, NULL, duty_cycle__main, duty);
}

void duty_cycle__join(struct duty_cycle *duty)
{
	if (duty->started)
		pthread_join(duty->thread, NULL);
	duty->started = false;
}
