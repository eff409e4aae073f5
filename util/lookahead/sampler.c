// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <sys/eventfd.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/lookahead/sampler.h"

/* An idle runner, if possible one that has already decoded @program. NULL if memory is short. */
static struct runner *sampler__get_runner(struct sampler *sampler, u64 program)
{
	struct runner *runner = NULL;

	pthread_mutex_lock(&sampler->lock);
	if (sampler->idle.nr) {
		struct runner **best = sampler->idle.v;

		/* Of equals, the one that was used last has the warmest caches. */
		vec__for_each(&sampler->idle, idle)
			if ((*idle)->code.program == program || (*best)->code.program != program)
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
	if (sampler->end_fd < 0)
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
	tasks__exit(&sampler->tasks);
}

void sampler__end(struct sampler *sampler)
{
	eventfd_write(sampler->end_fd, 1);
}

static void sampler__report(struct sampler *sampler, struct task *task, struct runner *runner,
			    u64 time, u64 period, struct sampler_stats *stats)
{
	u64 earliest = sampler->earliest;

	time = max(time, earliest);
	stats->ends[runner->run.end]++;
	if (sampler->reports_mappings)
		report__mappings(sampler->rec, task, runner, time);
	report__run(sampler->rec, task, &runner->run, time, period);
}

static enum outcome outcome_of_errno(void)
{
	return errno == EACCES || errno == EPERM ? OUTCOME_FORBIDDEN : OUTCOME_MISSED;
}

/*
 * The thread is queued on our CPU, so it is not running. If it is given no further turn, here
 * or on another CPU, its memory stays as it was at the tick.
 */
static enum outcome sampler__run_held(struct sampler *sampler, struct task *task,
				      struct runner *runner, int cpu, const u64 *regs)
{
	struct task_usage before, after;

	if (!task->state.runnable || task->state.cpu != cpu || !task__usage(task, &before))
		return OUTCOME_MISSED;
	if (!sampler->ops->load_sample(runner->model, task->tid, regs,
				       task->usual_rounding || !sampler->may_stop))
		return OUTCOME_IN_KERNEL;
	runner__run(runner, task->tid, task->maps_fd, task->state.program);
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
	runner__run(runner, task->tid, task->maps_fd, task->state.program);
	return OUTCOME_STOPPED;
}

/* @regs is NULL for a thread that is stopped. */
static enum outcome sampler__take(struct sampler *sampler, const struct tick *tick, int cpu,
				  const u64 *regs, u64 time, struct sampler_stats *stats)
{
	struct task *task = tasks__get(&sampler->tasks, tick->pid, tick->tid);
	enum outcome outcome = OUTCOME_MISSED;
	struct runner *runner;

	if (!task)
		return outcome_of_errno();
	runner = sampler__get_runner(sampler, task->state.program);
	if (runner) {
		outcome = regs ? sampler__run_held(sampler, task, runner, cpu, regs) :
				 sampler__run_stopped(sampler, task, runner);
		if (outcome == OUTCOME_HELD || outcome == OUTCOME_STOPPED)
			sampler__report(sampler, task, runner, time, tick->period, stats);
		sampler__put_runner(sampler, runner);
	}
	task__put(task);
	return outcome;
}

enum outcome sampler__take_held(struct sampler *sampler, const struct tick *tick, int cpu,
				const u64 *regs, u64 time, struct sampler_stats *stats)
{
	return sampler__take(sampler, tick, cpu, regs, time, stats);
}

enum outcome sampler__take_stopped(struct sampler *sampler, const struct tick *tick,
				   struct sampler_stats *stats)
{
	return sampler__take(sampler, tick, -1, NULL, clock__now(), stats);
}
