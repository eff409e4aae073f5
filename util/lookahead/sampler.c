// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/lookahead/sampler.h"

/* A debugger can change code with no record of it, so no page is trusted for longer. */
#define EPOCH_NS (250 * NSEC_PER_MSEC)

/* An idle runner, if possible one that has already decoded @program. NULL if memory is short. */
static struct runner *sampler__get_runner(struct sampler *sampler, u64 program)
{
	struct runner *runner = NULL;

	pthread_mutex_lock(&sampler->lock);
	if (sampler->idle.nr) {
		struct runner **best = sampler->idle.v;

		/* Of equals, the one that was used last has the warmest caches. */
		vec__for_each(&sampler->idle, idle)
			if ((*idle)->code.identity.program == program ||
			    (*best)->code.identity.program != program)
				best = idle;
		runner = *best;
		*best = sampler->idle.v[--sampler->idle.nr];
	}
	pthread_mutex_unlock(&sampler->lock);
	if (!runner)
		runner__new(&runner, sampler->ops, sampler->depth, NULL);
	return runner;
}

static void sampler__put_runner(struct sampler *sampler, struct runner *runner)
{
	pthread_mutex_lock(&sampler->lock);
	if (vec__push(&sampler->idle, runner))
		runner__delete(runner);
	pthread_mutex_unlock(&sampler->lock);
}

int sampler__init(struct sampler *sampler, struct error *err)
{
	struct runner *first;
	int ret;

	pthread_mutex_init(&sampler->lock, NULL);
	sampler->end_fd = eventfd(0, EFD_CLOEXEC);
	if (backlog__init(&sampler->backlog, sampler->depth) || sampler->end_fd < 0)
		return error__errno(err, "cannot start look-ahead: %m");
	ret = runner__new(&first, sampler->ops, sampler->depth, err);
	if (!ret)
		sampler__put_runner(sampler, first);
	return ret;
}

void sampler__exit(struct sampler *sampler)
{
	if (sampler->end_fd >= 0)
		close(sampler->end_fd);
	vec__for_each(&sampler->idle, idle)
		runner__delete(*idle);
	vec__exit(&sampler->idle);
	backlog__exit(&sampler->backlog);
	tasks__exit(&sampler->tasks);
}

void sampler__end(struct sampler *sampler)
{
	eventfd_write(sampler->end_fd, 1);
}

static u64 sampler__epoch(const struct sampler *sampler)
{
	return sampler->tracking ? evlist__written(sampler->tracking) + clock__now() / EPOCH_NS : 0;
}

/* False if the file cannot be written as fast as samples come. */
static bool sampler__report(struct sampler *sampler, struct task *task, struct runner *runner,
			    u64 time, u64 period)
{
	const struct finished_run run = { task->pid, task->tid, time, period, runner->run.nr, NULL };

	if (sampler->reports_mappings)
		backlog__add_mappings(&sampler->backlog, task, runner, time);
	return backlog__add(&sampler->backlog, &run, &runner->run.branches);
}

static enum outcome outcome_of_errno(void)
{
	return errno == EACCES || errno == EPERM ? OUTCOME_FORBIDDEN : OUTCOME_MISSED;
}

long sampler__own_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/*
 * The thread is queued on a CPU that we have not left since the tick, so it has not run. If it
 * is given no further turn, here or elsewhere, its memory stays as it was at the tick.
 */
static enum outcome sampler__run_held(struct sampler *sampler, struct task *task,
				      struct runner *runner, const struct hold *hold)
{
	struct task_usage before, after;

	if (!task->state.runnable || task->state.cpu != hold->cpu || !task__usage(task, &before) ||
	    sampler__own_switches() != hold->switches)
		return OUTCOME_MISSED;
	if (!sampler->ops->load_sample(runner->model, task->tid, hold->regs,
				       task->usual_rounding || !sampler->may_stop))
		return OUTCOME_IN_KERNEL;
	runner__run(runner, task, sampler__epoch(sampler));
	if (!task__usage(task, &after) || after.turns != before.turns ||
	    after.runtime != before.runtime)
		return OUTCOME_MISSED;
	if (runner->run.end == MODEL_UNREADABLE && !runner->run.nr &&
	    memory__check_access(task->tid))
		return OUTCOME_FORBIDDEN;
	return runner->run.end == MODEL_NEEDS_STOP && sampler->may_stop ? OUTCOME_NEEDS_STOP :
									  OUTCOME_HELD;
}

static enum outcome sampler__run_stopped(struct sampler *sampler, struct task *task,
					 struct runner *runner)
{
	if (!sampler->ops->load_stopped(runner->model, task->tid, &task->usual_rounding))
		return OUTCOME_IN_KERNEL;
	runner__run(runner, task, sampler__epoch(sampler));
	return OUTCOME_STOPPED;
}

enum outcome sampler__take(struct sampler *sampler, const struct tick *tick,
			   const struct hold *hold, struct sampler_stats *stats)
{
	struct task *task = tasks__get(&sampler->tasks, tick->pid, tick->tid);
	enum outcome outcome = OUTCOME_MISSED;
	struct runner *runner;

	if (!task)
		return outcome_of_errno();
	runner = sampler__get_runner(sampler, task->state.program);
	if (runner) {
		outcome = hold ? sampler__run_held(sampler, task, runner, hold) :
				 sampler__run_stopped(sampler, task, runner);
		if (outcome == OUTCOME_HELD || outcome == OUTCOME_STOPPED) {
			stats->ends[runner->run.end]++;
			if (!sampler__report(sampler, task, runner,
					     hold ? hold->time : clock__now(), tick->period))
				outcome = OUTCOME_SKIPPED;
		}
		sampler__put_runner(sampler, runner);
	}
	task__put(task);
	return outcome;
}
