// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/record/lookahead/sampler/sampler.h"
#include "util/record/lookahead/sampler/scheduling.h"

/* Runs take a few percent of each CPU, so few are under way at once. */
#define MAX_RUNNERS 16
/* A file can be rewritten with no record of it, so its pages are read again after this long. */
#define EPOCH_NS (10 * NSEC_PER_SEC)
#define UNTRACKED_EPOCH_NS (250 * NSEC_PER_MSEC)
/* The kernel's account of a thread's time means little below this many of its clock ticks. */
#define SETTLED_CLOCK_TICKS 10

/* An idle runner, if possible one that has already decoded @program; or NULL. */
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
	return runner;
}

static void sampler__put_runner(struct sampler *sampler, struct runner *runner)
{
	pthread_mutex_lock(&sampler->lock);
	sampler->idle.v[sampler->idle.nr++] = runner;
	pthread_mutex_unlock(&sampler->lock);
}

int sampler__init(struct sampler *sampler, const struct sampler_config *config, struct error *err)
{
	sampler->config = config;
	pthread_mutex_init(&sampler->lock, NULL);
	pages__find_clock();
	vec__for_each(&config->tracking_fds, fd) {
		struct ring_view *view = vec__add(&sampler->tracking);

		if (!view || ring_view__init(view, *fd))
			return error__errno(err, "cannot map a ring buffer a second time: %m");
	}
	/* All now, as executable memory cannot be mapped under the filter. */
	while (sampler->idle.nr < min(config->channels.nr, (size_t)MAX_RUNNERS)) {
		struct runner **runner = vec__add(&sampler->idle);
		int ret = runner ? runner__new(runner, config->ops, config->depth,
					       &sampler->history, err) :
				   error__nomem(err);

		if (ret)
			return ret;
	}
	return 0;
}

static u64 sampler__epoch(const struct sampler *sampler)
{
	u64 epoch = clock__now() / (sampler->tracking.nr ? EPOCH_NS : UNTRACKED_EPOCH_NS);

	vec__for_each(&sampler->tracking, view)
		epoch += ring_view__written(view);
	return epoch;
}

/* A task_opener. The broker runs on our CPU, so it holds the thread while we wait. */
static int ask_for_files(void *ctx, struct task_files *files, pid_t pid, pid_t tid)
{
	const struct request request = { REQUEST_FILES, { pid, tid, 0 } };
	struct attempt *attempt = ctx;
	int socket = attempt->channel->requests[SIDE_SANDBOX], fds[NR_TASK_FILES], ret;
	struct files_reply reply = {};
	u64 sent = clock__now();

	attempt->reopened = true;
	attempt->lost_hold = scheduling__switches() != attempt->switches;
	if (!channel__send(socket, &request, sizeof(request), NULL))
		return -EIO;
	while ((ret = channel__receive(socket, &reply, sizeof(reply), fds)) == -EAGAIN)
		poll(&(struct pollfd){ socket, POLLIN, 0 }, 1, -1);
	attempt->lost_hold |= reply.woken - sent > attempt->max_delay;

	*files = reply.files;
	memcpy(files->fds, fds, sizeof(fds));
	if (ret == -EMFILE)
		task_files__close(files);
	return ret ?: reply.error;
}

/* Get the thread's usage, and tell whether it is as it was at the tick. */
static bool is_held(const struct task *task, const struct attempt *attempt,
		    struct task_usage *usage)
{
	if (!task->state.runnable || task->state.cpu != attempt->channel->cpu)
		return false;
	*usage = task->files.usage;
	if (attempt->reopened)
		return !attempt->lost_hold;
	return task__usage(task, usage) && scheduling__switches() == attempt->switches;
}

/*
 * A thread that the tick did not preempt may still leave the CPU to us soon after, when it makes
 * a system call. Its stack has then all but certainly changed.
 */
static bool has_same_stack(const struct arch_model_ops *ops, const struct task *task,
			   const u64 *regs)
{
	const struct tick_stack *stack =
		(const void *)(regs + __builtin_popcountll(ops->sample_regs));
	ssize_t size = min(stack->filled, (u64)TICK_STACK_SIZE);
	u8 now[TICK_STACK_SIZE];

	/* The kernel copied only what is present, so this faults nothing in. */
	return pread(task->files.fds[TASK_MEM], now, size, regs[ops->sample_sp]) == size &&
	       !memcmp(now, stack->bytes, size);
}

/*
 * The thread is queued on a CPU that we have not left since the tick, so it has not run. Until
 * it is given a turn, here or elsewhere, its memory stays as it was at the tick.
 */
static enum outcome sampler__run_held(struct sampler *sampler, struct task *task,
				      struct runner *runner, const struct attempt *attempt)
{
	const struct sampler_config *config = sampler->config;
	struct task_usage usage;

	if (!is_held(task, attempt, &usage) || !has_same_stack(config->ops, task, attempt->regs))
		return OUTCOME_MISSED;
	if (!config->ops->load_sample(runner->model, attempt->regs, task->files.robust_list,
				      task->usual_rounding || !config->may_stop))
		return OUTCOME_IN_KERNEL;
	runner__run(runner, task, &usage, sampler__epoch(sampler),
		    channel__deadline(attempt->channel, attempt->time));
	if (runner->memory.escaped)
		return runner->run.nr ? OUTCOME_HELD : OUTCOME_MISSED;
	/* A stop has its price, which a run that got far is not worth. */
	if (runner->run.end == MODEL_NEEDS_STOP && config->may_stop &&
	    runner->run.nr < config->depth / 2)
		return OUTCOME_NEEDS_STOP;
	return OUTCOME_HELD;
}

static enum outcome sampler__run_stopped(struct sampler *sampler, struct task *task,
					 struct runner *runner, const struct stop_job *job)
{
	if (!sampler->config->ops->load_stopped(runner->model, &job->regs, &task->usual_rounding))
		return OUTCOME_IN_KERNEL;
	runner__run(runner, task, NULL, sampler__epoch(sampler), job->deadline);
	return clock__now() < job->release ? OUTCOME_STOPPED : OUTCOME_MISSED;
}

/* Whether the run looked up code that no earlier one had, or ended before it looked up any. */
static bool sampler__note_mappings(struct sampler *sampler, const struct task *task,
				   const struct maps *maps)
{
	bool is_new = !maps->found.nr;

	vec__for_each(&maps->found, map) {
		u64 hash = hash_pair(hash_pair(task->pid, task->files.program),
				     hash_pair(map->start ^ map->inode, map->end ^ map->offset));

		if (map->flags & VMA_EXEC)
			is_new |= atomic_exchange(
					  &sampler->mappings[hash % ARRAY_SIZE(sampler->mappings)],
					  hash) != hash;
	}
	return is_new;
}

static bool sampler__report(struct sampler *sampler, const struct task *task,
			    const struct runner *runner, struct attempt *attempt)
{
	const struct model_run *run = &runner->run;
	const struct queued_run head = { attempt->tick,
					 attempt->time,
					 task->files.program,
					 run->nr,
					 runner->certain,
					 runner->stable,
					 run->end != MODEL_DEPTH && run->end != MODEL_LIMIT };

	attempt->channel->shared->stats.ends[run->end]++;
	attempt->branches = run->nr;
	if (sampler->config->reports_mappings)
		attempt->new_mappings = sampler__note_mappings(sampler, task, &runner->memory.maps);
	return !run->nr || channel__push(attempt->channel, &head, run);
}

enum outcome sampler__take(struct sampler *sampler, struct attempt *attempt)
{
	struct task *task = tasks__get(&sampler->tasks, attempt->tick.pid, attempt->tick.tid,
				       ask_for_files, attempt);
	struct channel_shared *shared = attempt->channel->shared;
	enum outcome outcome = OUTCOME_MISSED;
	struct runner *runner;

	if (!task)
		return errno == EACCES ? OUTCOME_FORBIDDEN : OUTCOME_MISSED;
	if (task->state.user_time >= SETTLED_CLOCK_TICKS)
		attempt->kernel_factor = 1 +
					 (double)task->state.system_time / task->state.user_time;
	runner = sampler__get_runner(sampler, task->files.program);
	if (runner) {
		runner->memory.maps.read_ns = 0;
		shared->busy_since = attempt->time;
		outcome = attempt->job ? sampler__run_stopped(sampler, task, runner, attempt->job) :
					 sampler__run_held(sampler, task, runner, attempt);
		shared->busy_since = 0;
		shared->maps_ns = max(runner->memory.maps.read_ns, (u64)(shared->maps_ns * 7 / 8));
		if ((outcome == OUTCOME_HELD || outcome == OUTCOME_STOPPED) &&
		    !sampler__report(sampler, task, runner, attempt))
			outcome = OUTCOME_OVERFLOW;
		sampler__put_runner(sampler, runner);
	}
	task__put(task);
	return outcome;
}
