// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <linux/kernel.h>
#include "util/record/lookahead/sampler/hold.h"
#include "util/record/lookahead/sampler/stop.h"
#include "util/record/lookahead/sandbox/confine.h"
#include "util/record/lookahead/sandbox/scheduling.h"

/* A file can be rewritten with no record of it, so its pages are read again after this long. */
#define EPOCH_NS (10 * NSEC_PER_SEC)
#define UNTRACKED_EPOCH_NS (250 * NSEC_PER_MSEC)
/* A run is charged no more than this, whatever the worker reports. */
#define MAX_COST_NS (10 * HOLD_NS + MAX_MAPS_NS)

struct task *sampler__get_task(struct sampler *sampler, const struct tick *tick)
{
	struct task *task = tasks__get(&sampler->group->tasks, tick->pid, tick->tid);

	if (!task)
		sampler->outcomes[errno == EACCES ? OUTCOME_FORBIDDEN : OUTCOME_MISSED]++;
	return task;
}

static u64 sampler_group__epoch(const struct sampler_group *group)
{
	if (!group->tracking)
		return clock__now() / UNTRACKED_EPOCH_NS;
	return clock__now() / EPOCH_NS + evlist__written(group->tracking);
}

bool sampler__send(struct sampler *sampler, const struct task *task, struct job *job)
{
	job->task = *task;
	job->epoch = sampler_group__epoch(sampler->group);
	if (sandbox__send(&sampler->group->sandbox, sampler->channel, job))
		return true;
	sampler->outcomes[OUTCOME_MISSED]++;
	return false;
}

void sampler__charge(struct sampler *sampler, u64 extra)
{
	const struct run_stats *stats = &sampler->channel->shared->stats;
	u64 busy = clock__read(CLOCK_THREAD_CPUTIME_ID) + stats->busy, branches = stats->branches;

	spacing__charge(&sampler->spacing, &sampler->group->budget,
			min_t(u64, busy - sampler->busy, MAX_COST_NS) + extra,
			min_t(u64, branches - sampler->branches, sampler->channel->depth));
	sampler->busy = busy;
	sampler->branches = branches;
}

void sampler__post(struct sampler *sampler, const struct tick *tick)
{
	/* A sampler that is this far behind can do without. */
	if (write(sampler->mailbox[1], tick, sizeof(*tick)) < 0)
		return;
}

static void *sampler__main(void *arg)
{
	struct sampler *sampler = arg;

	prctl(PR_SET_NAME, "sampler");
	confine__hide_page_frames();
	scheduling__raise_weight();
	scheduling__settle(sampler->channel->cpu, sampler->group->sandbox.config->online);
	sampler->busy = clock__read(CLOCK_THREAD_CPUTIME_ID);
	if (sampler->group->timer)
		sampler__hold_threads(sampler);
	else
		sampler__stop_threads(sampler);
	return NULL;
}

int sampler__start(struct sampler *sampler, struct error *err)
{
	int ret;

	if (!sampler->group->timer && pipe2(sampler->mailbox, O_CLOEXEC | O_NONBLOCK))
		return error__errno(
			err, "cannot start look-ahead's threads: %m; raise the limit (ulimit -n)");
	ret = -pthread_create(&sampler->thread, NULL, sampler__main, sampler);
	if (ret)
		return error__set(
			err, ret,
			"cannot start look-ahead's threads: %m; raise the limit (ulimit -u)");
	sampler->started = true;
	return 0;
}

void sampler__join(struct sampler *sampler)
{
	if (sampler->started) {
		/* A real-time thread may have its CPU. */
		pthread_setaffinity_np(sampler->thread, sizeof(struct cpuset),
				       (const cpu_set_t *)sampler->group->sandbox.config->online);
		pthread_join(sampler->thread, NULL);
	}
	if (sampler->mailbox[1]) {
		close(sampler->mailbox[0]);
		close(sampler->mailbox[1]);
	}
	sampler->started = false;
	sampler->mailbox[1] = 0;
}
