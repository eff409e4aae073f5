// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing says whether a runnable thread is in a system call. But a write that a stop can cut
 * short sleeps often, so a thread that sleeps at all must first run for a while without.
 */
#include <time.h>
#include "util/lookahead/calm.h"
#include "util/plan/target.h"

#define PAUSE_NS 100000
#define MAX_PAUSES 4
#define FEW_SLEEPS 3

static long long count_sleeps(const struct task *task)
{
	return task__status(task->tid, "voluntary_ctxt_switches", 10);
}

bool calm__wait(struct task *task)
{
	const struct timespec pause = { 0, PAUSE_NS };
	long long earlier = task->sleeps, sleeps = count_sleeps(task);
	struct task_usage before, after;
	bool calm = sleeps == earlier;

	for (int i = 0; !calm && i < MAX_PAUSES && task__usage(task, &before); i++) {
		long long seen = sleeps;

		nanosleep(&pause, NULL);
		sleeps = count_sleeps(task);
		if (sleeps != seen || !task__usage(task, &after))
			continue;
		/* On a crowded CPU it may get no turn for long. */
		calm = after.runtime - before.runtime >= PAUSE_NS / 2 ||
		       (after.turns == before.turns && sleeps - earlier <= FEW_SLEEPS);
	}
	/* Our own stop counts as one. */
	task->sleeps = sleeps + calm;
	return calm && task__refresh(task) && task->state.runnable;
}
