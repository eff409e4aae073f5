// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/record/lookahead/sampler/hold.h"
#include "util/record/lookahead/sampler/ticks.h"
#include "util/record/lookahead/sandbox/scheduling.h"

/* Waking never takes this long when it preempts the thread at once. */
#define MAX_DELAY_NS (150 * NSEC_PER_USEC)
/* The fast timer serves for this many ticks, so that a program of a few ms has a profile too. */
#define FIRST_TICKS 16
/* Between runs the sampler ignores the timer, but not for so long that its ring could go round. */
#define MIN_NAP_NS (3 * NSEC_PER_MSEC)
#define MAX_NAP_NS (100 * NSEC_PER_MSEC)
#define MAX_KERNEL_FACTOR 8.0
/* After this many ticks in a row whose threads got away, the run is given up. */
#define MAX_MISSES 4
/* While the timer pauses, a run's period is the mean of about this many. */
#define PERIOD_RUNS 8
/* A breakpoint at a restart point is taken away at the next tick, or after this long. */
#define RESTART_WAIT_MS 20

struct holds {
	struct sampler *sampler;
	struct sampler_group *group;
	const struct arch_model_ops *ops;
	struct ring_view ticks, first_ticks;

	u64 usual_delay; /* from a tick to the sampler's waking */
	unsigned int misses; /* the ticks in a row whose threads got away */
	unsigned int odd_ticks; /* the ticks since the last whole period */
	double kernel_factor; /* the threads' CPU time over their time in user mode */
	u64 mean_period; /* of the latest ->nr_periods runs */
	unsigned int nr_periods;
	struct restart restart;
	bool was_armed; /* That was set before the samples that are being read. */
};

/* Whether we woke so soon after a tick that the thread cannot have run in between. */
static bool holds__is_prompt(struct holds *holds, u64 delay)
{
	u64 *usual = &holds->usual_delay;
	bool prompt = delay <= *usual + *usual / 2;

	if (delay > MAX_DELAY_NS)
		return false;
	/* This settles where one delay in nine is longer: cold caches make them vary threefold. */
	*usual = delay > *usual ? *usual + *usual / 8 : *usual - *usual / 64;
	return prompt;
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
	return pread(task->fds[TASK_MEM], now, size, regs[ops->sample_sp]) == size &&
	       !memcmp(now, stack->bytes, size);
}

/* Returns whether a breakpoint has been set, as a run from the tick at @ip would end at once. */
static bool holds__arm(struct holds *holds, const struct task *task, u64 ip)
{
	struct sampler_group *group = holds->group;
	struct restart *restart = &holds->restart;

	/* This is the breakpoint's own sample, or else the thread did not come to it. */
	if (holds->was_armed || restart->fd >= 0 || task->state.realtime)
		return false;
	restart->program = task->state.program;
	restart->point = restarts__find(&group->backlog.restarts, restart->program, ip);
	return restart->point && restart__arm(restart, task->tid, holds->sampler->channel->cpu,
					      group->timer_attr, holds->ticks.fd);
}

/*
 * Send the job if its thread has not run since the tick. That is so if it is queued on this CPU, and
 * we have not left the CPU since we woke, when scheduling__switches() gave @switches. Returns false
 * if the thread got away, or the run is to start from a restart point.
 */
static bool holds__send(struct holds *holds, struct job *job, const struct tick_sample *tick,
			long switches)
{
	const u64 *regs = tick->regs;
	struct sampler *sampler = holds->sampler;
	struct task *task = sampler__get_task(sampler, &job->tick);
	const struct task_state *state;
	bool sent = false;

	if (!task)
		return errno == EACCES;
	state = &task->state;
	holds->kernel_factor = min(task_state__kernel_factor(state), MAX_KERNEL_FACTOR);
	if (holds__arm(holds, task, tick->head.ip)) {
		task__put(task);
		return false;
	}
	memcpy(job->regs.words, regs,
	       __builtin_popcountll(holds->ops->sample_regs) * sizeof(*regs));
	job->deadline = channel__deadline(sampler->channel, job->time);
	if (state->runnable && state->cpu == sampler->channel->cpu &&
	    task__usage(task, &job->usage) && scheduling__switches() == switches &&
	    has_same_stack(holds->ops, task, regs))
		sent = sampler__send(sampler, task, job);
	else
		sampler->outcomes[OUTCOME_MISSED]++;
	if (!state->realtime)
		rates__add_thread(&holds->group->backlog.rates, task);
	task__put(task);
	return sent;
}

/*
 * Return the time that the next run stands for. Once the timer pauses, the time since the last run is
 * known only from a few ticks, and their number is chance that would add to the noise of the counts.
 */
static u64 holds__period(const struct holds *holds)
{
	return (holds->mean_period * holds->nr_periods + holds->sampler->unsampled) /
	       (holds->nr_periods + 1);
}

/* Sample the thread of the @newest tick, which woke us at @woken. Returns false to try the next. */
static bool holds__sample(struct holds *holds, const struct tick_sample *newest, u64 woken,
			  long switches)
{
	struct sampler *sampler = holds->sampler;
	struct budget *budget = &holds->group->budget;
	struct job job = { .tick = { newest->head.pid, newest->head.tid, holds__period(holds) },
			   .time = newest->head.time,
			   .restarted = newest->period == RESTART_PERIOD };
	bool done = false;

	if (newest->abi != PERF_SAMPLE_REGS_ABI_64) {
		sampler->outcomes[OUTCOME_32_BIT]++;
		done = true;
	} else if (holds__is_prompt(holds, woken - job.time)) {
		done = holds__send(holds, &job, newest, switches);
	} else {
		sampler->outcomes[OUTCOME_MISSED]++;
	}
	/* Some code gets away more often than other code, so its time must not be dropped. */
	if (!done && ++holds->misses < MAX_MISSES)
		return false;
	holds->mean_period = job.tick.period;
	holds->nr_periods += budget->parts && holds->nr_periods < PERIOD_RUNS - 1;
	holds->misses = sampler->unsampled = 0;
	/*
	 * Nothing tells us when a run ends, so the one before may be charged now. About half of the
	 * delay passes before the switch to us.
	 */
	sampler__charge(sampler, holds->usual_delay / 2);
	budget->in_kernel = holds->kernel_factor > 2;
	budget->user_gap = spacing__gap(&sampler->spacing, budget) / holds->kernel_factor;
	return true;
}

/* The fast timer serves for the first ticks, and the main one from then on. */
static bool holds__is_in_use(const struct holds *holds, const struct ring_view *view)
{
	bool first = holds->group->first_timer && holds->group->nr_first_ticks < FIRST_TICKS;

	return first == (view == &holds->first_ticks);
}

static void holds__count_first_tick(struct holds *holds)
{
	if (++holds->group->nr_first_ticks == FIRST_TICKS)
		evlist__disable(holds->group->first_timer);
}

/* Count the new ticks. True if the @newest of them ends a period, and is one to run from. */
static bool holds__count_ticks(struct holds *holds, struct ring_view *view,
			       struct tick_sample *newest)
{
	const struct sampler_group *group = holds->group;
	struct sampler *sampler = holds->sampler;
	bool is_main = view == &holds->ticks, in_use = holds__is_in_use(holds, view);
	bool in_user = false, restarts = false, due;

	while (ring_view__next(view, newest)) {
		u64 period = newest->period * budget__stretch(&group->budget, newest->head.time);
		u64 time = period * holds->kernel_factor;

		restarts = newest->period == RESTART_PERIOD;
		if (restarts)
			continue;
		holds->odd_ticks += is_main;
		/* Those of the main timer count too, in case this sampler has long had no turn. */
		if (!in_use && is_main)
			holds__count_first_tick(holds);
		if (!in_use)
			continue;
		sampler->served += time;
		sampler->spacing.elapsed += time;
		in_user = !holds->ops->was_in_kernel(newest->regs);
		sampler->unsampled += in_user ? period : 0;
	}
	/* A ring that is filling up wakes us too. */
	due = !is_main || group->ticks_per_period == 1 ||
	      holds->odd_ticks >= group->ticks_per_period;
	holds->odd_ticks %= group->ticks_per_period;
	return restarts || (due && in_user);
}

/*
 * Of the ticks since the last wake-up, only the newest can be of a thread that is still there.
 * Returns whether that one was used for a run.
 */
static bool holds__read_ring(struct holds *holds, struct ring_view *view)
{
	long switches = scheduling__switches();
	u64 woken = clock__now();
	struct tick_sample newest;

	if (!holds__count_ticks(holds, view, &newest))
		return false;
	if (view == &holds->first_ticks)
		holds__count_first_tick(holds);
	else if (spacing__wait(&holds->sampler->spacing, &holds->group->budget))
		return false;
	return holds__sample(holds, &newest, woken, switches);
}

/*
 * Sleep through the ticks that are not due a run, as each waking costs the thread. CPU time
 * passes no faster than real time does. Runs are also kept half a gap apart.
 */
static void holds__nap(struct holds *holds, bool has_run)
{
	const struct budget *budget = &holds->group->budget;
	struct pollfd end = { holds->group->end_fd, POLLIN, 0 };
	const struct spacing *spacing = &holds->sampler->spacing;
	u64 wait = spacing__wait(spacing, budget);
	struct tick_sample newest;

	if (has_run)
		wait = max(wait, spacing__gap(spacing, budget) / 2);
	if (wait < MIN_NAP_NS || !holds__is_in_use(holds, &holds->ticks))
		return;
	ppoll(&end, 1, &(struct timespec){ 0, min_t(u64, wait, MAX_NAP_NS) }, NULL);
	/* This takes back the wake-up that came meanwhile. */
	poll(&(struct pollfd){ holds->ticks.fd, POLLIN, 0 }, 1, 0);
	holds__count_ticks(holds, &holds->ticks, &newest);
}

void sampler__hold_threads(struct sampler *sampler)
{
	struct sampler_group *group = sampler->group;
	struct holds holds = {
		.sampler = sampler,
		.group = group,
		.ops = group->sandbox.config->ops,
		.ticks = ring_view__of(group->timer, sampler->channel->cpu),
		.first_ticks = ring_view__of(group->first_timer, sampler->channel->cpu),
		.usual_delay = MAX_DELAY_NS / 3,
		.kernel_factor = 1,
		.restart.fd = -1,
	};
	struct ring_view *views[] = { &holds.ticks, &holds.first_ticks };
	struct pollfd fds[] = { { holds.ticks.fd, POLLIN, 0 },
				{ holds.first_ticks.fd, POLLIN, 0 },
				{ group->end_fd, POLLIN, 0 } };

	while (!fds[ARRAY_SIZE(views)].revents) {
		struct restart spent = holds.restart;
		int ready = poll(fds, ARRAY_SIZE(fds), spent.fd < 0 ? -1 : RESTART_WAIT_MS);
		bool has_run = false;

		holds.was_armed = spent.fd >= 0;
		holds.restart.fd = -1;
		for (size_t i = 0; ready > 0 && i < ARRAY_SIZE(views); i++) {
			if (fds[i].revents)
				has_run |= holds__read_ring(&holds, views[i]);
			if (fds[i].revents & ~POLLIN)
				fds[i].fd = -1;
		}
		if (spent.fd >= 0)
			restarts__disarm(&group->backlog.restarts, &spent);
		if (holds.restart.fd < 0)
			holds__nap(&holds, has_run);
	}
	if (holds.restart.fd >= 0)
		restarts__disarm(&group->backlog.restarts, &holds.restart);
}
