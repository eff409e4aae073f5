// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <poll.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include "util/base/hashmap.h"
#include "util/record/lookahead/sampler/backlog.h"
#include "util/record/plan/target.h"

/* A run that ends at a barrier is short, and saves about this much in writing and converting. */
#define CREDIT_PER_RUN_NS (250 * NSEC_PER_USEC)
#define MAX_CREDIT_NS ((s64)(5 * NSEC_PER_MSEC))
/* Measuring starts after this many such runs, when it is known which branches are the rarer ones. */
#define FIRST_RUNS 16
#define CANDIDATES 24
/* The number of probes starts at this, and grows by one for each few windows. */
#define FIRST_PROBES 16
#define WINDOWS_PER_PROBE 6

/* A window is made long enough for USUAL_HITS. The kernel ends it at MAX_HITS, even if we cannot. */
#define USUAL_HITS 20
#define MAX_HITS 80
/* These bound a window in the thread's CPU time, and in real time. */
#define FIRST_WINDOW_NS (500 * NSEC_PER_USEC)
#define MAX_WINDOW_NS (3 * NSEC_PER_MSEC)
#define MAX_WAIT_NS (50 * NSEC_PER_MSEC)
/* Where hits take more than this share of a window, too little is known of the rest. */
#define MAX_HIT_SHARE 0.8
/* A probe needs less than this in its first window, or that limit would often lower its rate. */
#define FIRST_HIT_SHARE 0.6
/* A probe gives way to another after this many windows, or this many in a row with no hit. */
#define MAX_WINDOWS 48
#define MAX_EMPTY_WINDOWS 6

/* A hit costs a real program this much more than a trial, as it also disturbs its caches. */
#define HIT_COST_FACTOR 1.25
#define TRIAL_HITS 8
#define TRIALS 5

/* What a breakpoint's descriptor gives when it is read. */
struct window {
	u64 hits, cpu_time;
};

/* The state of the measuring thread. */
struct meter {
	struct rates *rates;
	double hit_ns; /* what a hit costs on this machine */
	double slowness; /* real time over a thread's CPU time, in recent windows */
	size_t next_probe;
};

/* Count the executions of @addr by thread @tid, up to MAX_HITS. Returns a descriptor, or -1. */
static int breakpoint__open(pid_t tid, u64 addr)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = addr,
		.bp_len = sizeof(long),
		.sample_period = MAX_HITS,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	/* This enables the event until its first overflow. */
	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_REFRESH, 1)) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool breakpoint__read(int fd, struct window *window)
{
	return read(fd, window, sizeof(*window)) == sizeof(*window);
}

static void do_nothing(void)
{
}

/* Time some hits in our own thread. Returns 0 if breakpoints cannot be opened, or do not count. */
static double time_hits(void)
{
	void (*volatile target)(void) = do_nothing;
	int fd = breakpoint__open(0, (uintptr_t)target);
	struct window window = {};
	u64 least = UINT64_MAX;

	if (fd < 0)
		return 0;
	for (int trial = 0; trial < TRIALS; trial++) {
		u64 start = clock__now();

		for (int i = 0; i < TRIAL_HITS; i++)
			target();
		least = min(least, clock__now() - start);
	}
	breakpoint__read(fd, &window);
	close(fd);
	return window.hits == (u64)TRIALS * TRIAL_HITS ? HIT_COST_FACTOR * least / TRIAL_HITS : 0;
}

/* Count @addr until @tid has had about @length ns of CPU time. Returns false if that fails. */
static bool meter__count(struct meter *meter, pid_t tid, u64 addr, double length,
			 struct window *window)
{
	struct pollfd end = { meter->rates->end_fd, POLLIN, 0 };
	int fd = breakpoint__open(tid, addr);
	u64 start = clock__now(), waited = 0;
	bool valid = fd >= 0;

	while (valid && window->cpu_time < length / 2 && window->hits < MAX_HITS &&
	       waited < MAX_WAIT_NS) {
		u64 wait = fmax((length - window->cpu_time) * meter->slowness, waited);

		wait = min_t(u64, wait, MAX_WAIT_NS - waited);
		valid = !ppoll(&end, 1, &(struct timespec){ 0, wait }, NULL) &&
			breakpoint__read(fd, window);
		waited = clock__now() - start;
	}
	if (fd >= 0)
		close(fd);
	if (!valid || window->cpu_time < length / 8)
		return false;
	/* The estimate errs on the short side, since a window that is too long costs hits. */
	meter->slowness = fmin(meter->slowness * 1.2, (double)waited / window->cpu_time);
	return true;
}

/* Give @probe one window in @task, and clear its address if it is to have no more. Returns the hits. */
static u64 meter__measure(struct meter *meter, const struct task *task, struct rate_probe *probe)
{
	double length = fmin(USUAL_HITS * (probe->interval + meter->hit_ns), MAX_WINDOW_NS);
	struct window window = {};
	double hit_time, own_time;

	/* A debugger may want all the debug registers. */
	if (task__status(task->tid, "TracerPid", 10) ||
	    !meter__count(meter, task->tid, probe->addr, probe->windows ? length : FIRST_WINDOW_NS,
			  &window))
		return window.hits;

	hit_time = window.hits * meter->hit_ns;
	if (!probe->windows && hit_time > FIRST_HIT_SHARE * window.cpu_time) {
		probe->addr = 0;
		return window.hits;
	}
	own_time = fmax(window.cpu_time - hit_time, (1 - MAX_HIT_SHARE) * window.cpu_time);
	backlog__add_rate(meter->rates->backlog, task->pid, task->tid, probe->addr,
			  window.hits / own_time * task_state__kernel_factor(&task->state) *
				  NSEC_PER_SEC);

	probe->windows++;
	probe->interval += (own_time / (window.hits + 0.5) - probe->interval) / probe->windows;
	probe->empty_windows = window.hits ? 0 : probe->empty_windows + 1;
	if (probe->windows == MAX_WINDOWS || probe->empty_windows == MAX_EMPTY_WINDOWS)
		probe->addr = 0;
	return window.hits;
}

/* Return the next probe in turn that belongs to the latest thread's program, or NULL. */
static struct rate_probe *meter__next_probe(struct meter *meter)
{
	struct rates *rates = meter->rates;

	for (size_t i = 0; rates->latest.tid && i < RATES_PROBES; i++) {
		struct rate_probe *probe = &rates->probes[meter->next_probe++ % RATES_PROBES];

		if (probe->addr && probe->program == rates->latest.state.program)
			return probe;
	}
	return NULL;
}

static void *rates__main(void *arg)
{
	struct rates *rates = arg;
	struct meter meter = { .rates = rates, .hit_ns = time_hits(), .slowness = 1 };
	u64 spent = 0;

	prctl(PR_SET_NAME, "rates");
	pthread_mutex_lock(&rates->lock);
	while (meter.hit_ns && !rates->ending) {
		struct rate_probe *slot = rates->credit > 0 ? meter__next_probe(&meter) : NULL,
				  probe;
		struct task task = rates->latest;
		u64 hits, before = spent;

		if (!slot) {
			pthread_cond_wait(&rates->wake, &rates->lock);
			continue;
		}
		/* Each window has a thread of its own tick, so that they follow the CPU time. */
		rates->latest.tid = 0;
		probe = *slot;
		pthread_mutex_unlock(&rates->lock);
		hits = meter__measure(&meter, &task, &probe);
		spent = clock__read(CLOCK_THREAD_CPUTIME_ID);
		pthread_mutex_lock(&rates->lock);
		*slot = probe;
		rates->nr_windows++;
		rates->credit -= spent - before + hits * meter.hit_ns;
	}
	pthread_mutex_unlock(&rates->lock);
	return NULL;
}

void rates__add_thread(struct rates *rates, const struct task *task)
{
	/* The caller holds a thread off its CPU, and must not wait. */
	if (pthread_mutex_trylock(&rates->lock))
		return;
	rates->latest = *task;
	if (rates->credit > 0)
		pthread_cond_signal(&rates->wake);
	pthread_mutex_unlock(&rates->lock);
}

static u16 *rates__sightings(struct rates *rates, u64 addr)
{
	return &rates->sightings[hash_pair(addr, 0) % ARRAY_SIZE(rates->sightings)];
}

/* Put one of the @nr @addrs in a free slot. Rarer ones cost fewer hits, and tell paths apart. */
static void rates__add_probe(struct rates *rates, u64 program, const u64 *addrs, size_t nr)
{
	size_t nr_slots = min_t(u64, FIRST_PROBES + rates->nr_windows / WINDOWS_PER_PROBE,
				RATES_PROBES);
	struct rate_probe *free_slot = NULL;
	u64 best = 0;

	for (int i = 0; i < CANDIDATES; i++) {
		u64 addr = addrs[hash_pair(rates->nr_runs, i) % nr];
		u16 seen = *rates__sightings(rates, addr);

		if (seen > 1 && (!best || seen < *rates__sightings(rates, best)))
			best = addr;
	}
	for (struct rate_probe *probe = rates->probes; probe < rates->probes + nr_slots; probe++) {
		if (!probe->addr)
			free_slot = probe;
		else if (probe->addr == best && probe->program == program)
			return;
	}
	if (free_slot)
		*free_slot = (struct rate_probe){ .program = program, .addr = best };
}

void rates__add_run(struct rates *rates, u64 program, const struct model_branch *branches,
		    size_t nr)
{
	struct hashmap taken = {};
	VEC(u64) once = {};

	/* A branch in a loop would have too many hits. */
	for (size_t i = 0; i < nr; i++)
		hashmap__add(&taken, branches[i].from, 0, 1);
	pthread_mutex_lock(&rates->lock);
	hashmap__for_each(&taken, branch) {
		u16 *seen = rates__sightings(rates, branch->a);

		*seen = min_t(u64, *seen + branch->val, UINT16_MAX);
		if (branch->val == 1)
			vec__push(&once, branch->a);
	}
	if (++rates->nr_runs == FIRST_RUNS && !rates->ending)
		rates->started = !pthread_create(&rates->thread, NULL, rates__main, rates);
	if (rates->started && once.nr)
		rates__add_probe(rates, program, once.v, once.nr);
	rates->credit = min_t(s64, rates->credit + CREDIT_PER_RUN_NS, MAX_CREDIT_NS);
	pthread_mutex_unlock(&rates->lock);
	hashmap__exit(&taken);
	vec__exit(&once);
}

void rates__join(struct rates *rates)
{
	bool started;

	pthread_mutex_lock(&rates->lock);
	started = rates->started;
	rates->started = false;
	rates->ending = true;
	pthread_cond_signal(&rates->wake);
	pthread_mutex_unlock(&rates->lock);
	if (started)
		pthread_join(rates->thread, NULL);
}
