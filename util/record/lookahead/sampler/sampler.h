/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_SAMPLER_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_SAMPLER_H

/*
 * A sampler is the recorder's thread on one CPU. It catches the program's threads there, opens their
 * files, and sends them as jobs to that CPU's worker in the sandbox. With the kernel's timer it
 * catches a thread by preempting it (hold.h). Without, it stops the thread with ptrace (stop.h).
 */

#include "util/record/lookahead/sampler/backlog.h"
#include "util/record/lookahead/sampler/calls.h"
#include "util/record/lookahead/sampler/tasks.h"
#include "util/record/lookahead/sandbox/sandbox.h"
#include "util/record/session/evlist.h"

/* What all samplers share. */
struct sampler_group {
	struct sandbox sandbox;
	struct backlog backlog;
	struct budget budget;
	struct tasks tasks;
	struct fragile_threads fragile;
	int end_fd; /* readable once sampling is to end */

	/* The kernel's timer, or NULL if threads are stopped. */
	struct evlist *timer;
	const struct perf_event_attr *timer_attr;
	unsigned int ticks_per_period;
	/* A fast timer for a workload's first moments, or NULL, and how many ticks it has served. */
	struct evlist *first_timer;
	atomic_int nr_first_ticks;
	/* Events that get a record for every mapping of the sampled processes, or NULL. */
	const struct evlist *tracking;
};

struct sampler {
	struct sampler_group *group;
	struct channel *channel;

	/* Read these two once the thread has ended. */
	u64 outcomes[OUTCOME_MAX]; /* of the ticks that never reached the worker */
	u64 busy; /* the CPU time that the sampler and the worker took, in ns */
	atomic_ullong served; /* the CPU time of the target that the ticks stand for, in ns */

	struct spacing spacing;
	u64 unsampled; /* the target's time in user mode that no sample stands for yet */
	u64 branches; /* in the runs that have been charged to ->spacing */

	pthread_t thread;
	bool started;
	int mailbox[2]; /* a pipe for sampler__post() */
};

/* Set the first two members, and zero the others, first. */
int sampler__start(struct sampler *sampler, struct error *err);
/* Wait for the thread's end, once ->end_fd is readable. It need not have been started. */
void sampler__join(struct sampler *sampler);
/* Without the kernel's timer, tell the sampler that a thread is due. This never blocks. */
void sampler__post(struct sampler *sampler, const struct tick *tick);

/* The rest is for the sampler's own thread. */

/* As tasks__get(), for the thread of @tick. A failure is counted as the tick's outcome. */
struct task *sampler__get_task(struct sampler *sampler, const struct tick *tick);
/* Complete @job, whose thread is @task, and send it. A failure is counted likewise. */
bool sampler__send(struct sampler *sampler, const struct task *task, struct job *job);
/*
 * Charge one run to the budget: the CPU time that the sampler and its worker have taken since the
 * last call, and the @extra ns that it cost the thread.
 */
void sampler__charge(struct sampler *sampler, u64 extra);

#endif
