// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/lookahead/calm.h"
#include "util/lookahead/worker.h"

/* The scheduler lets the thread with the shortest slice go first, and this is the least. */
#define SLICE_NS (100 * NSEC_PER_USEC)
/* Waking never takes this long when it preempts the thread at once. */
#define MAX_DELAY_NS (150 * NSEC_PER_USEC)
/* After this many late ticks in a row, threads are stopped instead. */
#define MAX_MISSES 8
#define STUCK_NS (150 * NSEC_PER_MSEC)
/* Decoding a program's hot code is paid for once, from this much credit. */
#define MAX_CREDIT_NS (30 * NSEC_PER_MSEC)
/* How long the end of a recording waits for threads that have yet to stop. */
#define FAREWELL_MS 1000
/* So that a program that runs for only a few ms has a profile too. */
#define FIRST_TICKS 12

struct tick_sample {
	struct sample_head head;
	u64 period, abi;
	u64 regs[64];
};

/* The kernel's struct sched_attr, which only recent C libraries declare. */
struct scheduling {
	u32 size, policy;
	u64 flags;
	s32 nice;
	u32 priority;
	u64 runtime, deadline, period;
};

static bool set_scheduling(u32 policy, u32 priority, u64 slice)
{
	struct scheduling attr = { .size = sizeof(attr),
				   .policy = policy,
				   .nice = getpriority(PRIO_PROCESS, 0),
				   .priority = priority,
				   .runtime = slice };

	return !syscall(SYS_sched_setattr, 0, &attr, 0);
}

bool worker__can_preempt(void)
{
	if ((sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) != SCHED_IDLE)
		return true;
	return set_scheduling(SCHED_OTHER, 0, 0) && set_scheduling(SCHED_IDLE, 0, 0);
}

/* Move to the CPUs other than @cpu, if there are any. */
static void worker__leave(struct worker *worker, int cpu)
{
	struct cpuset others = *worker->sampler->online;

	cpuset__remove(&others, cpu);
	worker->adrift = !cpuset__set_affinity(&others, worker->tid);
}

/* Become the first thread that this CPU runs, as far as we are allowed. */
static void worker__settle(struct worker *worker)
{
	struct cpuset own = {};
	struct rlimit limit;

	/* There we would get a turn only when the thread sleeps. */
	if (!worker->sampler->may_hold) {
		worker__leave(worker, worker->cpu);
		return;
	}
	cpuset__add(&own, worker->cpu);
	cpuset__set_affinity(&own, 0);
	worker->adrift = false;
	if (set_scheduling(SCHED_FIFO, sched_get_priority_max(SCHED_FIFO), 0) ||
	    (!getrlimit(RLIMIT_RTPRIO, &limit) && set_scheduling(SCHED_FIFO, limit.rlim_cur, 0)))
		return;
	set_scheduling(SCHED_OTHER, 0, SLICE_NS);
}

void worker__watch(struct worker *worker)
{
	unsigned int wakeups = worker->wakeups;
	u64 now = clock__now();
	struct task_state state;

	if (wakeups != worker->wakeups_seen || !worker->stuck_since)
		worker->stuck_since = now;
	worker->wakeups_seen = wakeups;
	if (now - worker->stuck_since < STUCK_NS || !worker->tid)
		return;
	worker->stuck_since = now;
	if (task__read_state(getpid(), worker->tid, &state) && state.runnable)
		worker__leave(worker, state.cpu);
}

/* For our own CPU time, and @extra. While others preempt us, we are in nobody's way. */
static void worker__charge(struct worker *worker, u64 extra)
{
	u64 now = clock__read(CLOCK_THREAD_CPUTIME_ID), spent = now - worker->charged + extra;

	worker->charged = now;
	worker->stats.busy += spent;
	worker->credit -= min(spent, (u64)MAX_CREDIT_NS);
}

static void worker__serve_stops(struct worker *worker, bool linger)
{
	struct stop stop;

	for (; stops__next(&worker->stops, linger, &stop); linger = false) {
		enum outcome outcome = OUTCOME_MISSED;

		if (stop.tick.period)
			outcome = sampler__take(worker->sampler, &stop.tick, NULL, &worker->stats);
		stops__release(&worker->stops, &stop);
		worker->stats.outcomes[outcome]++;
		worker__charge(worker, 0);
	}
}

static void worker__stop_thread(struct worker *worker, const struct tick *tick)
{
	int ret = stops__request(&worker->stops, tick);

	/* A debugger has it, or a stop of ours is still pending. */
	if (ret)
		worker->stats.outcomes[OUTCOME_MISSED]++;
	else
		worker__serve_stops(worker, true);
}

/* Sample a thread that was not caught at a tick. */
static void worker__catch(struct worker *worker, const struct tick *tick)
{
	struct task *task = tasks__get(&worker->sampler->tasks, tick->pid, tick->tid);
	bool calm = task && calm__wait(task);

	if (task) {
		if (worker->adrift && !task->state.realtime)
			worker__settle(worker);
		task__put(task);
	}
	if (calm)
		worker__stop_thread(worker, tick);
	else
		worker->stats
			.outcomes[!task && errno == EACCES ? OUTCOME_FORBIDDEN : OUTCOME_MISSED]++;
}

/* Whether @tick is to be sampled. It then also stands for the ticks that were not. */
static bool worker__affords(struct worker *worker, struct tick *tick)
{
	unsigned int budget = worker->sampler->budget;

	worker->credit = min_t(s64, (worker->credit + tick->period * budget / 1000), MAX_CREDIT_NS);
	worker->unsampled += tick->period;
	if (budget && worker->credit < 0) {
		worker->stats.outcomes[OUTCOME_SKIPPED]++;
		return false;
	}
	tick->period = worker->unsampled;
	worker->unsampled = 0;
	return true;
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

/* Count @nr more ticks, and take out those that make up whole periods: a filling ring wakes us too. */
static unsigned int worker__whole_periods(struct worker *worker, unsigned int nr)
{
	nr += worker->odd_ticks;
	worker->odd_ticks = nr % worker->sampler->ticks_per_period;
	return nr - worker->odd_ticks;
}

/* The fast timer serves for the first ticks, and the other from then on. */
static bool worker__heeds(struct worker *worker, const struct ring *ring)
{
	struct sampler *sampler = worker->sampler;
	int nr;

	if (ring != worker->first_ring)
		return !worker->first_ring || sampler->nr_first_ticks >= FIRST_TICKS;
	nr = ++sampler->nr_first_ticks;
	if (nr >= FIRST_TICKS)
		evlist__disable(sampler->first_ticks);
	return nr <= FIRST_TICKS;
}

/* Of the ticks since the last wake-up, only the newest can be of a thread that is still there. */
static void worker__read_ring(struct worker *worker, struct ring *ring)
{
	struct hold hold = { .cpu = worker->cpu, .switches = sampler__own_switches() };
	u64 woken = clock__now();
	const struct perf_event_header *record;
	enum outcome outcome = OUTCOME_MISSED;
	struct tick_sample newest = {};
	struct tick tick = {};
	unsigned int nr = 0, patience = worker->sampler->may_hold ? MAX_MISSES : 0;

	while ((record = ring__next(ring))) {
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		memcpy(&newest, record, min_t(size_t, record->size, sizeof(newest)));
		nr++;
	}
	if (ring == worker->ring)
		nr = worker__whole_periods(worker, nr);
	tick.period = nr * newest.period;
	hold.time = newest.head.time;
	hold.regs = newest.regs;
	tick.pid = newest.head.pid;
	tick.tid = newest.head.tid;
	if (!tick.period || !worker__heeds(worker, ring) || !worker__affords(worker, &tick))
		return;

	if (newest.abi != PERF_SAMPLE_REGS_ABI_64)
		outcome = OUTCOME_32_BIT;
	else if (worker->sampler->may_hold && !worker->adrift &&
		 worker__is_prompt(worker, woken - hold.time))
		outcome = sampler__take(worker->sampler, &tick, &hold, &worker->stats);
	/* About half of the delay passes before the switch to us. */
	worker__charge(worker, worker->usual_delay / 2);
	worker->misses = outcome == OUTCOME_MISSED ? worker->misses + 1 : 0;

	if (outcome == OUTCOME_NEEDS_STOP)
		worker__stop_thread(worker, &tick);
	else if (worker->misses > patience && worker->sampler->may_stop)
		worker__catch(worker, &tick);
	else
		worker->stats.outcomes[outcome]++;
}

static void worker__read_mailbox(struct worker *worker)
{
	struct tick tick;

	if (read(worker->mailbox[0], &tick, sizeof(tick)) == sizeof(tick) &&
	    worker__affords(worker, &tick))
		worker__catch(worker, &tick);
}

void worker__post(struct worker *worker, const struct tick *tick)
{
	/* A worker that is this far behind can do without. */
	if (write(worker->mailbox[1], tick, sizeof(*tick)) < 0)
		return;
}

static void *worker__main(void *arg)
{
	struct worker *worker = arg;
	struct ring *rings[] = { worker->ring, worker->first_ring };
	struct pollfd fds[] = {
		{ rings[0] ? ring__fd(rings[0]) : worker->mailbox[0], POLLIN, 0 },
		{ rings[1] ? ring__fd(rings[1]) : -1, POLLIN, 0 },
		{ worker->sampler->end_fd, POLLIN, 0 },
	};

	prctl(PR_SET_NAME, "lookahead");
	prctl(PR_SET_TIMERSLACK, 1);
	stops__init(&worker->stops, worker->sampler->ops);
	worker->tid = gettid();
	worker__settle(worker);
	sem_post(&worker->settled);

	while (!fds[2].revents) {
		int ready = poll(fds, ARRAY_SIZE(fds), worker->stops.pending.nr ? 1 : -1);

		worker->wakeups++;
		for (size_t i = 0; ready > 0 && i < ARRAY_SIZE(rings); i++) {
			if (fds[i].revents & ~POLLIN)
				fds[i].fd = -1;
			else if (fds[i].revents && rings[i])
				worker__read_ring(worker, rings[i]);
			else if (fds[i].revents)
				worker__read_mailbox(worker);
		}
		worker__serve_stops(worker, false);
	}
	for (int ms = 0; worker->stops.pending.nr && ms < FAREWELL_MS; ms++) {
		poll(NULL, 0, 1);
		worker__serve_stops(worker, false);
	}
	stops__exit(&worker->stops);
	return NULL;
}

int worker__start(struct worker *worker, struct error *err)
{
	int ret;

	worker->usual_delay = MAX_DELAY_NS / 3;
	worker->credit = MAX_CREDIT_NS;
	sem_init(&worker->settled, 0, 0);
	if (!worker->ring && pipe2(worker->mailbox, O_CLOEXEC | O_NONBLOCK))
		return error__errno(err,
				    "cannot start look-ahead: %m; raise the limit (ulimit -n)");
	ret = -pthread_create(&worker->thread, NULL, worker__main, worker);
	worker->started = !ret;
	return ret ? error__set(
			     err, ret,
			     "cannot start look-ahead's threads: %m; raise the limit (ulimit -u)") :
		     0;
}

void worker__await(struct worker *worker, u64 deadline)
{
	const struct timespec until = { deadline / NSEC_PER_SEC, deadline % NSEC_PER_SEC };

	sem_clockwait(&worker->settled, CLOCK_MONOTONIC, &until);
}

void worker__join(struct worker *worker)
{
	if (worker->started)
		pthread_join(worker->thread, NULL);
	if (worker->mailbox[1]) {
		close(worker->mailbox[0]);
		close(worker->mailbox[1]);
	}
	worker->started = false;
	worker->mailbox[1] = 0;
}
