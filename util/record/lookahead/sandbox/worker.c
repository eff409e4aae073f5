// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <linux/kernel.h>
#include "util/record/lookahead/engine/runner.h"
#include "util/record/lookahead/sandbox/scheduling.h"
#include "util/record/lookahead/sandbox/worker.h"

/* Runs take a few percent of each CPU, so few are under way at once. */
#define MAX_RUNNERS 16

/* What the workers share. It lasts as long as the sandbox's process. */
static struct {
	const struct sandbox_config *config;
	sem_t ready, released;
	struct page_history history;
	atomic_ullong mappings[1024]; /* hashes of the mappings that runs have gone through */
	pthread_mutex_t lock; /* guards ->idle */
	VEC(struct runner *) idle;
} workers = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Take an idle runner, if possible one that has already decoded @program. NULL if none is idle. */
static struct runner *get_runner(u64 program)
{
	struct runner *runner = NULL;

	pthread_mutex_lock(&workers.lock);
	if (workers.idle.nr) {
		struct runner **best = workers.idle.v;

		/* Of equals, the one that was used last has the warmest caches. */
		vec__for_each(&workers.idle, idle)
			if ((*idle)->code.program == program || (*best)->code.program != program)
				best = idle;
		runner = *best;
		*best = workers.idle.v[--workers.idle.nr];
	}
	pthread_mutex_unlock(&workers.lock);
	return runner;
}

static void put_runner(struct runner *runner)
{
	pthread_mutex_lock(&workers.lock);
	vec__push(&workers.idle, runner);
	pthread_mutex_unlock(&workers.lock);
}

static enum outcome run_held(struct runner *runner, const struct job *job)
{
	struct task_usage usage;

	/* The scheduler may have given the thread a turn between the sampler and us. */
	if (!task__usage(&job->task, &usage) || memcmp(&usage, &job->usage, sizeof(usage)))
		return OUTCOME_MISSED;
	if (!runner->ops->load_sample(runner->model, job->regs.words, job->task.robust_list))
		return OUTCOME_IN_KERNEL;
	runner__run(runner, &job->task, &usage, job->epoch, job->deadline);
	return runner->memory.escaped && !runner->run.nr ? OUTCOME_MISSED : OUTCOME_HELD;
}

static enum outcome run_stopped(struct runner *runner, const struct job *job)
{
	if (!runner->ops->load_stopped(runner->model, &job->regs))
		return OUTCOME_IN_KERNEL;
	runner__run(runner, &job->task, NULL, job->epoch, job->deadline);
	return clock__now() < job->release ? OUTCOME_STOPPED : OUTCOME_MISSED;
}

/* Whether the run looked up code that no earlier one had, or ended before it looked up any. */
static bool note_mappings(const struct task *task, const struct maps *maps)
{
	bool is_new = !maps->found.nr;

	vec__for_each(&maps->found, map) {
		u64 hash = hash_pair(hash_pair(task->pid, task->state.program),
				     hash_pair(map->start ^ map->inode, map->end ^ map->offset));
		atomic_ullong *slot = &workers.mappings[hash % ARRAY_SIZE(workers.mappings)];

		if (map->flags & VMA_EXEC)
			is_new |= atomic_exchange(slot, hash) != hash;
	}
	return is_new;
}

static bool queue_run(struct channel *channel, const struct runner *runner, const struct job *job)
{
	const struct model_run *run = &runner->run;
	const struct queued_run head = {
		.tick = job->tick,
		.time = job->time,
		.program = job->task.state.program,
		.start = run->start,
		.nr = run->nr,
		.certain = runner->certain,
		.stable = runner->stable,
		.blocked = run->end == MODEL_SYSCALL || run->end == MODEL_UNMODELLED ||
			   run->end == MODEL_SPINS,
		.predicted = run->predicted,
		.unknown = run->end == MODEL_UNKNOWN,
		.restarted = job->restarted,
	};

	channel->shared->stats.ends[run->end]++;
	channel->shared->stats.branches += run->nr;
	return (!run->nr && !head.unknown) || channel__push(channel, &head, run);
}

static enum outcome do_job(struct channel *channel, const struct job *job, struct job_reply *reply)
{
	struct runner *runner = get_runner(job->task.state.program);
	struct channel_shared *shared = channel->shared;
	enum outcome outcome;

	if (!runner)
		return OUTCOME_MISSED;
	runner->memory.maps.read_ns = 0;
	shared->busy_since = job->time;
	outcome = job->release ? run_stopped(runner, job) : run_held(runner, job);
	shared->busy_since = 0;
	shared->maps_ns = max(runner->memory.maps.read_ns, (u64)(shared->maps_ns * 7 / 8));
	if (outcome == OUTCOME_STOPPED)
		reply->new_mappings = note_mappings(&job->task, &runner->memory.maps);
	if ((outcome == OUTCOME_HELD || outcome == OUTCOME_STOPPED) &&
	    !queue_run(channel, runner, job))
		outcome = OUTCOME_OVERFLOW;
	put_runner(runner);
	return outcome;
}

static void serve_job(struct channel *channel, u64 *cpu_time)
{
	struct run_stats *stats = &channel->shared->stats;
	int socket = channel->sockets[SIDE_SANDBOX];
	u64 before = *cpu_time;
	struct job_reply reply;
	struct job job = {};

	if (channel__receive(socket, &job, sizeof(job), job.task.fds)) {
		task__close(&job.task);
		return;
	}
	reply = (struct job_reply){ job.time, .new_mappings = true };
	stats->outcomes[do_job(channel, &job, &reply)]++;
	task__close(&job.task);
	*cpu_time = clock__read(CLOCK_THREAD_CPUTIME_ID);
	stats->busy += *cpu_time - before;
	if (job.release)
		channel__send(socket, &reply, sizeof(reply), NULL);
}

static void *worker__main(void *arg)
{
	struct channel *channel = arg;
	u64 cpu_time;

	prctl(PR_SET_NAME, "lookahead");
	scheduling__settle(channel->cpu, workers.config->online);
	sem_post(&workers.ready);
	TEMP_FAILURE_RETRY(sem_wait(&workers.released));
	cpu_time = clock__read(CLOCK_THREAD_CPUTIME_ID);
	for (;;) {
		struct pollfd jobs = { channel->sockets[SIDE_SANDBOX], POLLIN, 0 };

		if (poll(&jobs, 1, -1) > 0)
			serve_job(channel, &cpu_time);
	}
	return NULL;
}

int workers__init(const struct sandbox_config *config, struct error *err)
{
	workers.config = config;
	sem_init(&workers.ready, 0, 0);
	sem_init(&workers.released, 0, 0);
	pages__find_clock();
	while (workers.idle.nr < min(config->channels.nr, (size_t)MAX_RUNNERS)) {
		struct runner *runner;
		int ret = runner__new(&runner, config->ops, config->depth, &workers.history, err);

		if (ret)
			return ret;
		put_runner(runner);
	}
	return 0;
}

int workers__start(struct error *err)
{
	vec__for_each(&workers.config->channels, channel) {
		pthread_t thread;
		int ret = -pthread_create(&thread, NULL, worker__main, channel);

		if (ret)
			return error__set(
				err, ret,
				"cannot start look-ahead's threads: %m; raise the limit (ulimit -u)");
	}
	for (size_t i = 0; i < workers.config->channels.nr; i++)
		TEMP_FAILURE_RETRY(sem_wait(&workers.ready));
	return 0;
}

void workers__release(void)
{
	for (size_t i = 0; i < workers.config->channels.nr; i++)
		sem_post(&workers.released);
}
