// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/record/lookahead/sampler/pacer.h"

/* With many threads, scans are spaced so as to take at most one part in this of a CPU. */
#define SCAN_SHARE 25
/* A thread that is seldom caught running has its samples stand for at most this many periods. */
#define MAX_PERIODS 16
/* A workload's period grows from this, so that a very short program has samples too. */
#define FIRST_PERIOD_NS NSEC_PER_MSEC

static u64 pacer__random(struct pacer *pacer, u64 limit)
{
	return (double)rand_r(&pacer->seed) / RAND_MAX * limit;
}

static void pacer__post(struct pacer *pacer, const struct tick *tick, int cpu)
{
	struct sampler *sampler = &pacer->samplers[tick->tid % pacer->nr_samplers];

	for (size_t i = 0; i < pacer->nr_samplers; i++)
		if (pacer->samplers[i].channel->cpu == cpu)
			sampler = &pacer->samplers[i];
	sampler__post(sampler, tick);
}

static void pacer__visit_thread(struct pacer *pacer, pid_t pid, pid_t tid)
{
	const struct hashmap_entry *known = hashmap__find(&pacer->due, tid, 0);
	struct task_usage usage;
	struct task_state state;
	u64 due, periods;

	if (!task__read_usage(pid, tid, &usage))
		return;
	/* A random first period gives short-lived threads their share. */
	due = known ? known->val :
		      (pacer->scans ? 0 : usage.runtime) + pacer__random(pacer, pacer->period);
	if (usage.runtime >= due && task__read_state(pid, tid, &state) && state.runnable) {
		periods = (usage.runtime - due) / pacer->period + 1;
		due += periods * pacer->period;
		periods = min_t(u64, periods, MAX_PERIODS);
		pacer__post(pacer, &(struct tick){ pid, tid, periods * pacer->period }, state.cpu);
	}
	hashmap__add(&pacer->next_due, tid, 0, due);
}

static void pacer__queue_children(struct pacer *pacer, pid_t pid, pid_t tid)
{
	char *text = file__read_text("/proc/%d/task/%d/children", pid, tid), *at = text;

	for (pid_t child; at && (child = strtol(at, &at, 10));)
		if (child != pacer->sandbox->pid && child != getpid())
			vec__push(&pacer->processes, child);
	free(text);
}

static void pacer__scan(struct pacer *pacer)
{
	const struct target *target = pacer->target;
	struct hashmap swap = pacer->due;

	pacer->processes.nr = 0;
	vec__append(&pacer->processes, target->pids.v, target->pids.nr);
	/* The workload is our child, and its orphans become so. */
	if (target->workload) {
		pacer__queue_children(pacer, getpid(), getpid());
		if (!pacer->processes.nr)
			vec__push(&pacer->processes, target->workload);
	}
	vec__for_each(&target->tids, tid)
		pacer__visit_thread(pacer, task__status(*tid, "Tgid", 10), *tid);

	for (size_t i = 0; i < pacer->processes.nr; i++) {
		pid_t pid = pacer->processes.v[i];

		pacer->threads.nr = 0;
		task__list(pid, &pacer->threads);
		vec__for_each(&pacer->threads, tid) {
			if (hashmap__find(&pacer->next_due, *tid, 0))
				continue;
			pacer__visit_thread(pacer, pid, *tid);
			pacer__queue_children(pacer, pid, *tid);
		}
	}
	pacer->due = pacer->next_due;
	pacer->next_due = swap;
	hashmap__clear(&pacer->next_due);
	pacer->scans++;
}

static void *pacer__main(void *arg)
{
	struct pacer *pacer = arg;
	struct pollfd end = { pacer->end_fd, POLLIN, 0 };
	u64 usual = pacer->period;

	if (pacer->target->workload)
		pacer->period = min_t(u64, usual, FIRST_PERIOD_NS);
	while (!end.revents) {
		u64 start = clock__read(CLOCK_THREAD_CPUTIME_ID), pause;

		pacer__scan(pacer);
		pause = max(pacer->period,
			    (clock__read(CLOCK_THREAD_CPUTIME_ID) - start) * SCAN_SHARE);
		pacer->period = min(usual, pacer->period + pacer->period / 8);
		/* At random, so as not to keep step with the program. */
		pause = pause / 2 + pacer__random(pacer, pause / 2);
		ppoll(&end, 1, &(struct timespec){ pause / NSEC_PER_SEC, pause % NSEC_PER_SEC },
		      NULL);
	}
	return NULL;
}

int pacer__start(struct pacer *pacer, struct error *err)
{
	int ret;

	pacer->seed = clock__now();
	ret = -pthread_create(&pacer->thread, NULL, pacer__main, pacer);
	pacer->started = !ret;
	if (!ret)
		return 0;
	return error__set(err, ret,
			  "cannot start look-ahead's timer: %m; raise the limit (ulimit -u)");
}

void pacer__join(struct pacer *pacer)
{
	if (pacer->started)
		pthread_join(pacer->thread, NULL);
	pacer->started = false;
	hashmap__exit(&pacer->due);
	hashmap__exit(&pacer->next_due);
	vec__exit(&pacer->processes);
	vec__exit(&pacer->threads);
}
