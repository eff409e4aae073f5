// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <sys/prctl.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/record/lookahead/sampler/scheduling.h"
#include "util/record/lookahead/sandbox/worker.h"

/* Waking never takes this long when it preempts the thread at once. */
#define MAX_DELAY_NS (150 * NSEC_PER_USEC)
/* After this many late ticks in a row, threads are stopped instead. */
#define MAX_MISSES 8
/* What a stop costs the broker and the thread. */
#define STOP_COST_NS (80 * NSEC_PER_USEC)
/* So that a program that runs for only a few ms has a profile too. */
#define FIRST_TICKS 16
/* Between runs the worker ignores the timer, for so long that its ring cannot go round. */
#define MAX_NAP_NS (100 * NSEC_PER_MSEC)
#define MAX_KERNEL_FACTOR 4.0

enum {
	POLL_TICKS,
	POLL_FIRST_TICKS,
	POLL_STOPS,
	NR_POLLED
};

struct worker {
	struct sampler *sampler;
	struct channel *channel;
	sem_t *ready, *confined;
	struct ring_view ticks, first_ticks;

	u64 usual_delay; /* from a tick to its waking */
	unsigned int misses; /* ticks in a row that came too late */
	unsigned int odd_ticks; /* since the last whole period */
	u64 unsampled; /* time in user mode that no sample stands for yet */
	double kernel_factor; /* as in struct attempt */
	struct spacing spacing;
	u64 charged; /* its own CPU time, as of the last run */
};

/* Charge our CPU time since the last call, and @extra, to a run. */
static void worker__charge(struct worker *worker, u64 extra, size_t branches)
{
	u64 now = clock__read(CLOCK_THREAD_CPUTIME_ID), spent = now - worker->charged + extra;

	worker->charged = now;
	worker->channel->shared->stats.busy += spent;
	spacing__charge(&worker->spacing, worker->sampler->config->budget, spent, branches);
}

static void worker__ask(struct worker *worker, int kind, const struct tick *tick)
{
	const struct request request = { kind, *tick };

	channel__send(worker->channel->requests[SIDE_SANDBOX], &request, sizeof(request), NULL);
}

static enum outcome worker__sample(struct worker *worker, struct attempt *attempt)
{
	enum outcome outcome;

	attempt->channel = worker->channel;
	outcome = sampler__take(worker->sampler, attempt);
	if (attempt->kernel_factor)
		worker->kernel_factor = min(attempt->kernel_factor, MAX_KERNEL_FACTOR);
	return outcome;
}

/* Whether we woke so soon after a tick that the thread cannot have run in between. */
static bool worker__is_prompt(struct worker *worker, u64 delay)
{
	u64 *usual = &worker->usual_delay;
	bool prompt = delay <= *usual + *usual / 2;

	if (delay > MAX_DELAY_NS)
		return false;
	/* This settles where one delay in nine is longer: cold caches make them vary threefold. */
	*usual = delay > *usual ? *usual + *usual / 8 : *usual - *usual / 64;
	return prompt;
}

/* Sample the thread of the @newest tick, which woke us at @woken. */
static void worker__hold(struct worker *worker, const struct tick_sample *newest, u64 woken,
			 long switches)
{
	const struct sampler_config *config = worker->sampler->config;
	struct attempt attempt = { .tick = { newest->head.pid, newest->head.tid,
					     worker->unsampled },
				   .time = newest->head.time,
				   .regs = newest->regs,
				   .switches = switches,
				   .max_delay = 2 * worker->usual_delay };
	enum outcome outcome = OUTCOME_MISSED;

	worker->unsampled = 0;
	if (newest->abi != PERF_SAMPLE_REGS_ABI_64)
		outcome = OUTCOME_32_BIT;
	else if (config->may_hold && worker__is_prompt(worker, woken - attempt.time))
		outcome = worker__sample(worker, &attempt);
	worker->misses = outcome == OUTCOME_MISSED ? worker->misses + 1 : 0;

	if (outcome == OUTCOME_NEEDS_STOP) {
		worker->spacing.elapsed = 0;
		worker__ask(worker, REQUEST_STOP, &attempt.tick);
		return;
	}
	/* About half of the delay passes before the switch to us. */
	worker__charge(worker, worker->usual_delay / 2, attempt.branches);
	if (worker->misses > (config->may_hold ? MAX_MISSES : 0) && config->may_stop)
		worker__ask(worker, REQUEST_LATE_STOP, &attempt.tick);
	else
		worker->channel->shared->stats.outcomes[outcome]++;
}

/* The fast timer serves for the first ticks, and the other from then on. */
static bool worker__heeds(struct worker *worker, const struct ring_view *view)
{
	const struct sampler *sampler = worker->sampler;
	bool first = sampler->config->first_ticks && sampler->nr_first_ticks < FIRST_TICKS;

	return first == (view == &worker->first_ticks);
}

static void worker__count_first_tick(struct worker *worker)
{
	if (++worker->sampler->nr_first_ticks == FIRST_TICKS)
		worker__ask(worker, REQUEST_END_FIRST_TICKS, &(struct tick){});
}

/* Count the new ticks. True if the @newest of them ends a period, and is one to run from. */
static bool worker__count_ticks(struct worker *worker, struct ring_view *view,
				struct tick_sample *newest)
{
	const struct sampler_config *config = worker->sampler->config;
	unsigned int per_period = view == &worker->ticks ? config->ticks_per_period : 1;
	bool heeded = worker__heeds(worker, view), in_user = false, due;

	while (ring_view__next(view, newest)) {
		u64 period = newest->period * budget__stretch(config->budget, newest->head.time);
		u64 time = period * worker->kernel_factor;

		worker->odd_ticks += view == &worker->ticks;
		/* Those of the main timer count too, in case this worker has long had no turn. */
		if (!heeded && view == &worker->ticks)
			worker__count_first_tick(worker);
		if (!heeded)
			continue;
		worker->channel->shared->stats.served += time;
		worker->spacing.elapsed += time;
		in_user = !config->ops->was_in_kernel(newest->regs);
		worker->unsampled += in_user ? period : 0;
	}
	/* A ring that is filling up wakes us too. */
	due = per_period == 1 || worker->odd_ticks >= per_period;
	worker->odd_ticks %= config->ticks_per_period;
	return due && in_user;
}

/* Of the ticks since the last wake-up, only the newest can be of a thread that is still there. */
static void worker__read_ring(struct worker *worker, struct ring_view *view)
{
	long switches = scheduling__switches();
	u64 woken = clock__now();
	struct tick_sample newest;

	if (!worker__count_ticks(worker, view, &newest))
		return;
	if (view == &worker->first_ticks) {
		worker__hold(worker, &newest, woken, switches);
		worker__count_first_tick(worker);
	} else if (!spacing__wait(&worker->spacing, worker->sampler->config->budget)) {
		worker__hold(worker, &newest, woken, switches);
	}
}

static void worker__serve_stop(struct worker *worker)
{
	int socket = worker->channel->stops[SIDE_SANDBOX];
	struct stop_job job;
	struct attempt attempt = { .job = &job, .new_mappings = true };
	struct stop_reply reply;
	enum outcome outcome;

	if (channel__receive(socket, &job, sizeof(job), NULL))
		return;
	attempt.tick = job.tick;
	attempt.time = job.time;
	outcome = worker__sample(worker, &attempt);
	worker->channel->shared->stats.outcomes[outcome]++;
	worker__charge(worker, STOP_COST_NS, attempt.branches);
	reply = (struct stop_reply){ job.time, worker->spacing.usual_cost,
				     outcome == OUTCOME_STOPPED, attempt.new_mappings };
	channel__send(socket, &reply, sizeof(reply), NULL);
}

/*
 * Sleep through the ticks that are not due a run, as each waking costs the thread. CPU time
 * passes no faster than real time does, so none that is due goes by.
 */
static void worker__nap(struct worker *worker, struct pollfd *fds)
{
	const struct budget *budget = worker->sampler->config->budget;
	u64 wait = spacing__wait(&worker->spacing, budget);
	struct tick_sample newest;

	wait = min((u64)(wait / worker->kernel_factor / budget__stretch(budget, -1)),
		   (u64)MAX_NAP_NS);
	if (wait < 3 * NSEC_PER_MSEC || !worker->ticks.control ||
	    !worker__heeds(worker, &worker->ticks))
		return;
	if (ppoll(&fds[POLL_STOPS], 1, &(struct timespec){ 0, wait }, NULL) > 0)
		return;
	/* This takes back the wake-up that came meanwhile. */
	poll(&fds[POLL_TICKS], 1, 0);
	worker__count_ticks(worker, &worker->ticks, &newest);
}

static void *worker__main(void *arg)
{
	struct worker *worker = arg;
	struct channel *channel = worker->channel;
	struct pollfd fds[NR_POLLED] = {
		[POLL_TICKS] = { channel->ring_fd, POLLIN, 0 },
		[POLL_FIRST_TICKS] = { worker->first_ticks.control ? channel->first_ring_fd : -1,
				       POLLIN, 0 },
		[POLL_STOPS] = { channel->stops[SIDE_SANDBOX], POLLIN, 0 },
	};

	prctl(PR_SET_NAME, "lookahead");
	scheduling__settle(channel->cpu, worker->sampler->config->online);
	sem_post(worker->ready);
	while (sem_wait(worker->confined))
		;
	worker->charged = clock__read(CLOCK_THREAD_CPUTIME_ID);
	for (;;) {
		if (poll(fds, NR_POLLED, -1) <= 0)
			continue;
		if (fds[POLL_TICKS].revents)
			worker__read_ring(worker, &worker->ticks);
		if (fds[POLL_FIRST_TICKS].revents)
			worker__read_ring(worker, &worker->first_ticks);
		if (fds[POLL_STOPS].revents)
			worker__serve_stop(worker);
		for (size_t i = 0; i < NR_POLLED; i++)
			if (fds[i].revents & ~POLLIN)
				fds[i].fd = -1;
		worker__nap(worker, fds);
	}
	return NULL;
}

int worker__start(struct sampler *sampler, struct channel *channel, sem_t *ready, sem_t *confined,
		  struct error *err)
{
	struct worker *worker = malloc(sizeof(*worker));
	pthread_t thread;
	int ret;

	if (!worker)
		return error__nomem(err);
	*worker = (struct worker){
		sampler,	   channel, ready, confined, .usual_delay = MAX_DELAY_NS / 3,
		.kernel_factor = 1
	};
	ret = ring_view__init(&worker->ticks, channel->ring_fd);
	if (!ret && sampler->config->first_ticks)
		ret = ring_view__init(&worker->first_ticks, channel->first_ring_fd);
	ret = ret ?: -pthread_create(&thread, NULL, worker__main, worker);
	if (!ret)
		return 0;
	free(worker);
	return error__set(err, ret, "cannot start look-ahead's threads: %m%s",
			  ret == -EAGAIN ? "; raise the limit (ulimit -u)" : "");
}
