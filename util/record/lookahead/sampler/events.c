// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <sys/resource.h>
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/record/lookahead/sampler/events.h"
#include "util/record/lookahead/sampler/ticks.h"
#include "util/record/session/rings.h"

/*
 * A new task's timer starts a whole period, so it must be short for short tasks to be seen.
 * Most ticks then give only an address: one in several, on each CPU, wakes the sampler.
 */
#define MAX_TICK_NS (1300 * NSEC_PER_USEC)
#define FIRST_TICK_NS (400 * NSEC_PER_USEC)
/* A ring holds the ticks of this long, which is three of the recorder's rounds. */
#define RING_NS (300 * NSEC_PER_MSEC)
/* Under a lower RLIMIT_MEMLOCK, all of a user's recordings share kernel.perf_event_mlock_kb. */
#define AMPLE_MEMLOCK (1 << 20)

/* The kernel numbers its events from 1, and never gets this far. */
#define MADE_UP_ID (1ULL << 62)

/* The sizes of a CPU's rings, to be tried in turn until locked memory suffices. */
static const struct ring_sizes {
	unsigned int ticks_divisor; /* of the size for RING_NS */
	unsigned int first_pages, tracking_pages;
	bool greedy; /* it leaves little of the shared allowance */
	bool loses_ticks;
} ring_sizes[] = {
	{ 1, 8, 128, .greedy = true },	  { 1, 8, 64, .greedy = true },
	{ 2, 4, 16, .greedy = false },	  { 4, 2, 8, .loses_ticks = true },
	{ 8, 1, 4, .loses_ticks = true }, { 16, 1, 2, .loses_ticks = true },
};

static struct perf_event_attr software_attr(u64 config, u64 sample_type)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.sample_type = sample_type,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static struct perf_event_attr tracking_attr(u64 config, u64 sample_type)
{
	struct perf_event_attr attr = software_attr(config, sample_type);

	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
	return attr;
}

static struct perf_event_attr timer_attr(const struct machine *machine, u64 period)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_CPU_CLOCK, TICK_SAMPLE_TYPE);

	attr.wakeup_events = DIV_ROUND_UP(period, MAX_TICK_NS);
	attr.sample_period = period / attr.wakeup_events;
	attr.sample_regs_user = machine->arch->model->sample_regs;
	attr.sample_stack_user = TICK_STACK_SIZE;
	return attr;
}

static unsigned int ring_pages(const struct perf_event_attr *attr)
{
	size_t bytes = RING_NS / attr->sample_period *
		       tick_sample__size(__builtin_popcountll(attr->sample_regs_user));
	unsigned int pages = 1;

	while (pages * (size_t)getpagesize() < bytes)
		pages *= 2;
	return pages;
}

static int open_timer(struct evlist **timer, struct plan *plan, const struct perf_event_attr *attr,
		      unsigned int pages, const struct cpuset *cpus, const struct target *target,
		      struct error *err)
{
	int ret;

	plan__add(plan, "cpu-clock:u", attr, cpus);
	ret = evlist__open(timer, plan, target, err);
	return ret ?: evlist__mmap(*timer, pages, err);
}

static int open_ticks(struct lookahead_events *events, const struct machine *machine, u64 period,
		      const struct ring_sizes *sizes, const struct cpuset *cpus,
		      const struct target *target, struct error *err)
{
	struct perf_event_attr attr = timer_attr(machine, period);
	int ret = open_timer(&events->ticks, &events->tick_plan, &attr,
			     DIV_ROUND_UP(ring_pages(&attr), sizes->ticks_divisor), cpus, target,
			     err);

	events->ticks_per_period = attr.wakeup_events;
	if (ret || !target->workload || target->delayed || period <= FIRST_TICK_NS)
		return ret;
	attr = timer_attr(machine, FIRST_TICK_NS);
	return open_timer(&events->first_ticks, &events->first_plan, &attr, sizes->first_pages,
			  cpus, target, err);
}

static int open_tracking(struct lookahead_events *events, const struct machine *machine,
			 unsigned int pages, const struct target *target, struct error *err)
{
	struct perf_event_attr attr = tracking_attr(PERF_COUNT_SW_DUMMY, PLAN_SAMPLE_TYPE);
	int ret = -EINVAL;

	/* Linux 5.12 added build ids to mapping records. */
	for (int build_id = 1; ret == -EINVAL && build_id >= 0; build_id--) {
		struct plan plan = {};

		attr.build_id = build_id;
		plan__add(&plan, "dummy:u", &attr, &machine->online);
		ret = rings__open(&events->tracking, &plan, target, pages, err);
	}
	return ret;
}

int lookahead_events__open(struct lookahead_events *events, const struct machine *machine,
			   u64 period, const struct cpuset *cpus, unsigned int pages,
			   const struct target *target, struct error *err)
{
	struct rlimit limit;
	bool shared = geteuid() && !getrlimit(RLIMIT_MEMLOCK, &limit) &&
		      limit.rlim_cur < AMPLE_MEMLOCK;
	int ret = -ENOBUFS;

	for (size_t i = 0; ret == -ENOBUFS && i < ARRAY_SIZE(ring_sizes); i++) {
		const struct ring_sizes *sizes = &ring_sizes[i];

		if (shared && sizes->greedy)
			continue;
		ret = open_ticks(events, machine, period, sizes, cpus, target, err);
		if (!ret)
			ret = open_tracking(events, machine, pages ?: sizes->tracking_pages, target,
					    err);
		events->loses_ticks = sizes->loses_ticks;
		if (ret)
			lookahead_events__close(events);
	}
	return ret;
}

void lookahead_events__close(struct lookahead_events *events)
{
	if (events->tracking)
		events->tracking->ops->delete (events->tracking);
	evlist__delete(events->ticks);
	evlist__delete(events->first_ticks);
	plan__exit(&events->tick_plan);
	plan__exit(&events->first_plan);
	*events = (struct lookahead_events){};
}

/* The event stands for the kernel's @real one or, without that, has the id @made_up. */
static void describe(struct plan *plan, const char *name, struct perf_event_attr attr,
		     const struct machine *machine, const struct plan_event *real, u64 made_up)
{
	struct plan_event *event;

	attr.inherit = 1;
	event = plan__add(plan, name, &attr, &machine->online);
	if (real)
		vec__append(&event->ids, real->ids.v, real->ids.nr);
	else
		vec__push(&event->ids, made_up);
}

void lookahead_events__describe(const struct lookahead_events *events, struct plan *plan,
				const struct machine *machine, u64 period)
{
	const struct plan_event *tracking = events->tracking ? events->tracking->plan->events.v :
							       NULL;
	const struct plan_event *timer = events->ticks ? events->tick_plan.events.v : NULL;
	struct perf_event_attr runs = tracking_attr(PERF_COUNT_SW_CPU_CLOCK, BACKLOG_SAMPLE_TYPE);
	struct perf_event_attr ticks = software_attr(PERF_COUNT_SW_CPU_CLOCK, BACKLOG_SAMPLE_TYPE);
	struct perf_event_attr rates = software_attr(0, BACKLOG_SAMPLE_TYPE);

	runs.sample_period = period;
	runs.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY |
				  PERF_SAMPLE_BRANCH_NO_FLAGS;
	ticks.branch_sample_type = runs.branch_sample_type;
	runs.build_id = tracking && tracking->attr.build_id;
	ticks.sample_period = timer ? timer->attr.sample_period : period;
	describe(plan, "lookahead", runs, machine, tracking, MADE_UP_ID + BACKLOG_RUNS);
	describe(plan, "cpu-clock:u", ticks, machine, timer, MADE_UP_ID + BACKLOG_TICKS);
	rates.type = PERF_TYPE_BREAKPOINT;
	rates.bp_type = HW_BREAKPOINT_X;
	rates.bp_len = sizeof(long);
	rates.branch_sample_type = runs.branch_sample_type;
	describe(plan, "rate", rates, machine, NULL, MADE_UP_ID + BACKLOG_RATES);
}

static void drain_timer(struct evlist *timer, const struct budget *budget, struct backlog *backlog)
{
	const struct perf_event_header *record;

	for (size_t i = 0; timer && i < evlist__nr_rings(timer); i++) {
		while ((record = ring__next(evlist__ring(timer, i)))) {
			const struct tick_sample *tick = (const void *)record;

			if (record->type == PERF_RECORD_SAMPLE && tick->period != RESTART_PERIOD)
				backlog__add_address(
					backlog,
					&(struct tick){
						tick->head.pid, tick->head.tid,
						tick->period *
							budget__stretch(budget, tick->head.time) },
					tick->head.time, tick->head.ip);
		}
	}
}

void lookahead_events__drain(struct lookahead_events *events, const struct budget *budget,
			     struct backlog *backlog)
{
	drain_timer(events->first_ticks, budget, backlog);
	drain_timer(events->ticks, budget, backlog);
}
