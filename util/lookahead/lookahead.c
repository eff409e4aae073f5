// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/lookahead/lookahead.h"
#include "util/lookahead/pacer.h"
#include "util/record/rings.h"

/* Half of a sample's cost is fixed, so few and deep ones are cheapest. */
#define DEFAULT_FREQ 59
#define DEFAULT_DEPTH 5440
#define DEFAULT_BUDGET 35 /* as struct sampler's ->budget */
#define MAX_FREQ 5000
#define MAX_DEPTH 65536
/*
 * A new task's timer starts a whole period, so it must be short for short tasks to be seen.
 * Most ticks are then only counted: one in several, on each CPU, wakes the worker.
 */
#define MAX_TICK_NS (1300 * NSEC_PER_USEC)
#define FIRST_TICK_NS (400 * NSEC_PER_USEC)
#define TICK_RING_PAGES 4
/* A real-time thread can keep a worker off its CPU for long. */
#define SETTLE_NS (100 * NSEC_PER_MSEC)

struct lookahead {
	struct source source;
	struct plan plan; /* the file's */
	const struct machine *machine;
	u64 period;
	u64 drained; /* when the last round ended */
	struct sampler sampler;
	VEC(struct worker) workers;

	/* With perf_event_open: the timer, and the kernel's records of tasks and mappings. */
	struct plan tick_plan, first_plan;
	struct evlist *ticks;
	struct source *tracking;
	/* Without. */
	struct pacer pacer;
};

static struct lookahead *lookahead_of(struct source *source)
{
	return container_of(source, struct lookahead, source);
}

static int lookahead__start(struct source *source, struct recording *rec, struct error *err)
{
	struct lookahead *la = lookahead_of(source);
	u64 deadline = clock__now() + SETTLE_NS;
	int ret = 0;

	la->sampler.backlog.rec = rec;
	vec__for_each(&la->workers, worker)
		ret = ret ?: worker__start(worker, err);
	if (ret)
		return ret;
	vec__for_each(&la->workers, worker)
		worker__await(worker, deadline);
	if (!la->ticks)
		return pacer__start(&la->pacer, err);
	ret = la->tracking->ops->start(la->tracking, rec, err);
	evlist__enable(la->ticks);
	return ret;
}

static int lookahead__drain(struct source *source, struct error *err)
{
	struct lookahead *la = lookahead_of(source);
	int ret = 0;

	vec__for_each(&la->workers, worker)
		worker__watch(worker);
	/* A run that was long in the making must not break the promise that ends a round. */
	backlog__flush(&la->sampler.backlog, la->drained);
	if (la->tracking)
		ret = la->tracking->ops->drain(la->tracking, err);
	else
		recording__end_round(la->sampler.backlog.rec);
	la->drained = clock__now();
	return ret;
}

static void lookahead__join(struct lookahead *la)
{
	sampler__end(&la->sampler);
	pacer__join(&la->pacer);
	vec__for_each(&la->workers, worker)
		worker__join(worker);
}

/* Add up the @nr counts at @counts into @sums, and return their total. */
static u64 add_up(u64 *sums, const u64 *counts, size_t nr)
{
	u64 total = 0;

	for (size_t i = 0; i < nr; i++) {
		sums[i] += counts[i];
		total += counts[i];
	}
	return total;
}

static void list_shares(const u64 *counts, const char *const *names, size_t nr, u64 total)
{
	for (size_t i = 0; i < nr; i++)
		if (counts[i])
			pr_debug("  %5.1f%% %s", 100.0 * counts[i] / total, names[i]);
}

static void warn_of_gap(u64 dropped, u64 ticks, const char *where)
{
	if (dropped > ticks / 10)
		pr_warning(
			"%.0f%% of the time was spent in %s, and has no samples; --method timer would sample it",
			100.0 * dropped / ticks, where);
}

static void lookahead__summarize(const struct lookahead *la)
{
	static const char *const outcomes[OUTCOME_MAX] = {
		[OUTCOME_HELD] = "sampled while the thread was held",
		[OUTCOME_STOPPED] = "sampled in a brief stop",
		[OUTCOME_MISSED] = "dropped: the thread ran on, slept or ended",
		[OUTCOME_IN_KERNEL] = "dropped: the thread was in a system call",
		[OUTCOME_32_BIT] = "dropped: the program is a 32-bit one",
		[OUTCOME_FORBIDDEN] = "dropped: the process's memory may not be read",
		[OUTCOME_SKIPPED] = "skipped, to limit the overhead",
	};
	static const char *const ends[MODEL_END_MAX] = {
		[MODEL_DEPTH] = "reached the full depth",
		[MODEL_SYSCALL] = "ended at a system call",
		[MODEL_NEEDS_STOP] = "ended for want of registers that only a stop gives",
		[MODEL_UNMODELLED] = "ended at an instruction whose result cannot be known",
		[MODEL_UNREADABLE] = "ended at memory that cannot be read",
		[MODEL_FAULT] = "ended at a fault",
		[MODEL_SPINS] = "ended in a wait for another thread",
		[MODEL_NEW_CODE] = "ended at code that was being written",
		[MODEL_LIMIT] = "ended at the limit on one run's memory or work",
	};
	struct sampler_stats sum = {};
	u64 ticks = 0, runs = 0, late;

	vec__for_each(&la->workers, worker) {
		ticks += add_up(sum.outcomes, worker->stats.outcomes, OUTCOME_MAX);
		runs += add_up(sum.ends, worker->stats.ends, MODEL_END_MAX);
		sum.busy += worker->stats.busy;
	}
	pr_debug("look-ahead: %" PRIu64 " ticks, which took %.1f ms", ticks, sum.busy / 1e6);
	list_shares(sum.outcomes, outcomes, OUTCOME_MAX, ticks);
	pr_debug("look-ahead: %" PRIu64 " runs of up to %zu branches", runs, la->sampler.depth);
	list_shares(sum.ends, ends, MODEL_END_MAX, runs);

	warn_of_gap(sum.outcomes[OUTCOME_FORBIDDEN], ticks,
		    "processes whose memory may not be read");
	warn_of_gap(sum.outcomes[OUTCOME_32_BIT], ticks, "32-bit programs");
	late = sum.outcomes[OUTCOME_MISSED] + sum.outcomes[OUTCOME_IN_KERNEL];
	if (!la->sampler.may_hold && late > ticks / 2)
		pr_warning(
			"%.0f%% of the ticks came too late under SCHED_IDLE; --method timer would sample them",
			100.0 * late / ticks);
}

static int lookahead__stop(struct source *source, struct error *err)
{
	struct lookahead *la = lookahead_of(source);

	if (la->ticks)
		evlist__disable(la->ticks);
	lookahead__join(la);
	backlog__flush(&la->sampler.backlog, la->drained);
	lookahead__summarize(la);
	return la->tracking ? la->tracking->ops->stop(la->tracking, err) : 0;
}

static void lookahead__close_events(struct lookahead *la)
{
	if (la->tracking)
		la->tracking->ops->delete (la->tracking);
	evlist__delete(la->ticks);
	evlist__delete(la->sampler.first_ticks);
	plan__exit(&la->tick_plan);
	plan__exit(&la->first_plan);
	la->tracking = NULL;
	la->ticks = la->sampler.first_ticks = NULL;
}

static void lookahead__delete(struct source *source)
{
	struct lookahead *la = lookahead_of(source);

	lookahead__join(la);
	lookahead__close_events(la);
	sampler__exit(&la->sampler);
	vec__exit(&la->workers);
	vec__exit(&source->fds);
	plan__exit(&la->plan);
	free(la);
}

static const struct source_ops lookahead_ops = { lookahead__start, lookahead__drain,
						 lookahead__stop, lookahead__delete };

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

/* A timer that wakes its reader after each @period ns. */
static int plan_timer(struct plan *plan, const struct machine *machine, u64 period,
		      const struct cpuset *cpus, struct error *err)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_CPU_CLOCK, TICK_SAMPLE_TYPE);

	attr.wakeup_events = DIV_ROUND_UP(period, MAX_TICK_NS);
	attr.sample_period = period / attr.wakeup_events;
	attr.sample_regs_user = machine->arch->model->sample_regs;
	return plan__add(plan, "cpu-clock:u", &attr, cpus) ? 0 : error__nomem(err);
}

static int open_timer(struct evlist **timer, struct plan *plan, const struct target *target,
		      struct error *err)
{
	return evlist__open(timer, plan, target, err) ?: evlist__mmap(*timer, TICK_RING_PAGES, err);
}

static int lookahead__open_ticks(struct lookahead *la, const struct cpuset *cpus,
				 const struct target *target, struct error *err)
{
	int ret = plan_timer(&la->tick_plan, la->machine, la->period, cpus, err);

	ret = ret ?: open_timer(&la->ticks, &la->tick_plan, target, err);
	if (ret)
		return ret;
	la->sampler.ticks_per_period = la->tick_plan.events.v[0].attr.wakeup_events;
	if (!target->workload || la->period <= FIRST_TICK_NS)
		return 0;
	ret = plan_timer(&la->first_plan, la->machine, FIRST_TICK_NS, cpus, err);
	return ret ?: open_timer(&la->sampler.first_ticks, &la->first_plan, target, err);
}

static int lookahead__open_tracking(struct lookahead *la, const struct record_request *request,
				    const struct target *target, struct error *err)
{
	struct perf_event_attr attr = tracking_attr(PERF_COUNT_SW_DUMMY, PLAN_SAMPLE_TYPE);
	int ret = -EINVAL;

	/* Linux 5.12 added build ids to mapping records. */
	for (int build_id = 1; ret == -EINVAL && build_id >= 0; build_id--) {
		struct plan plan = {};

		attr.build_id = build_id;
		if (!plan__add(&plan, "dummy:u", &attr, &la->machine->online))
			return error__nomem(err);
		ret = rings__open(&la->tracking, &plan, target, request->pages, err);
	}
	if (ret)
		return ret;
	/* With -t, a thread that we do not follow may map code. */
	la->sampler.tracking = target->tids.nr ? NULL : rings__evlist(la->tracking);
	return vec__append(&la->source.fds, la->tracking->fds.v, la->tracking->fds.nr) ?
		       error__nomem(err) :
		       0;
}

/* NULL without @timer, or if @cpu has gone offline. */
static struct ring *ring_on(struct evlist *timer, int cpu)
{
	for (size_t i = 0; timer && i < evlist__nr_rings(timer); i++)
		if (ring__cpu(evlist__ring(timer, i)) == cpu)
			return evlist__ring(timer, i);
	return NULL;
}

static int lookahead__add_workers(struct lookahead *la, const struct cpuset *cpus,
				  struct error *err)
{
	cpuset__for_each(cpus, cpu) {
		const struct worker worker = { .sampler = &la->sampler,
					       .cpu = cpu,
					       .ring = ring_on(la->ticks, cpu),
					       .first_ring = ring_on(la->sampler.first_ticks,
								     cpu) };

		if ((worker.ring || !la->ticks) && vec__push(&la->workers, worker))
			return error__nomem(err);
	}
	return 0;
}

/* One event in the file stands for both of the kernel's. */
static int lookahead__describe(struct lookahead *la, struct error *err)
{
	const struct plan_event *tracking = la->tracking ? la->tracking->plan->events.v : NULL;
	struct perf_event_attr attr = tracking_attr(PERF_COUNT_SW_CPU_CLOCK, BACKLOG_SAMPLE_TYPE);
	struct plan_event *event;

	attr.sample_period = la->period;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY |
				  PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES;
	attr.build_id = tracking && tracking->attr.build_id;
	attr.inherit = 1;
	la->plan.method = METHOD_LOOKAHEAD;
	event = plan__add(&la->plan, "lookahead", &attr, &la->machine->online);
	if (!event || (tracking ? vec__append(&event->ids, tracking->ids.v, tracking->ids.nr) :
				  vec__push(&event->ids, 1)))
		return error__nomem(err);
	return 0;
}

/* Tell the user that each sample is a stop, because of @cause, or fail if none may be. */
static int lookahead__rely_on_stops(struct lookahead *la, const struct record_request *request,
				    const char *cause, struct error *err)
{
	if (!la->sampler.may_stop)
		return error__set(
			err, -EACCES, "%s, so each sample needs a brief stop, which %s", cause,
			request->no_stop ? "--no-stop forbids" : "a seccomp filter forbids too");
	if (plan__note(
		    &la->plan,
		    "%s, so each sample stops a thread briefly; like Ctrl-Z and fg, that can cut a large write short (--no-stop rules that out)",
		    cause))
		return error__nomem(err);
	return 0;
}

/* Go on with a timer of our own, after perf_event_open has failed as @err says. */
static int lookahead__do_without_events(struct lookahead *la, const struct record_request *request,
					const struct target *target, struct error *err)
{
	char cause[80];

	if (err->code != -EACCES && err->code != -EPERM && err->code != -ENOSYS)
		return err->code;
	pr_debug("%s", err->msg);
	lookahead__close_events(la);
	la->sampler.reports_mappings = true;
	la->pacer.target = target;
	la->pacer.period = la->period;
	la->pacer.end_fd = la->sampler.end_fd;
	snprintf(cause, sizeof(cause),
		 "perf_event_open is denied (kernel.perf_event_paranoid is %d)",
		 la->machine->paranoid);
	return lookahead__rely_on_stops(la, request, cause, err);
}

static int check_memory_access(const pid_t *tids, size_t nr, struct error *err)
{
	for (size_t i = 0; i < nr; i++) {
		int ret = tids[i] ? memory__check_access(tids[i]) : 0;

		if (ret)
			return error__set(
				err, ret,
				"the memory of task %d may not be read (process_vm_readv: %m), which kernel.yama.ptrace_scope, a seccomp filter or the task's owner decides",
				tids[i]);
	}
	return 0;
}

static int check_request(const struct machine *machine, const struct record_request *request,
			 const struct target *target, struct error *err)
{
	struct task_usage usage;

	if (!machine->arch->model)
		return error__set(err, -EOPNOTSUPP, "this build has no instruction model for %s",
				  machine->uts.machine);
	if (target->system_wide || request->kernel)
		return error__set(
			err, -EOPNOTSUPP,
			"it follows chosen tasks in user mode, so not with -a or --kernel");
	if (request->depth > MAX_DEPTH)
		return error__set(err, -EINVAL, "--depth can be at most %d", MAX_DEPTH);
	if (!task__read_usage(getpid(), getpid(), &usage))
		return error__set(
			err, -ENOENT,
			"/proc/self/schedstat cannot be read; it needs procfs, and a kernel with CONFIG_SCHED_INFO");
	return check_memory_access(&target->workload, 1, err)			 ?:
		       check_memory_access(target->pids.v, target->pids.nr, err) ?:
		       check_memory_access(target->tids.v, target->tids.nr, err);
}

static int lookahead__init(struct lookahead *la, const struct record_request *request,
			   const struct target *target, struct error *err)
{
	struct cpuset cpus = la->machine->online;
	int ret = sampler__init(&la->sampler, err);

	if (!ret && vec__push(&la->source.fds, la->sampler.backlog.fd))
		ret = error__nomem(err);
	if (!ret && target->cpu_text)
		ret = cpuset__parse(&cpus, target->cpu_text, err);
	if (ret)
		return ret;
	if (lookahead__open_ticks(la, &cpus, target, err))
		ret = lookahead__do_without_events(la, request, target, err);
	else
		ret = lookahead__open_tracking(la, request, target, err);
	if (!ret && la->ticks && !la->sampler.may_hold)
		ret = lookahead__rely_on_stops(
			la, request, "the scheduling policy is SCHED_IDLE (see chrt)", err);
	ret = ret ?: lookahead__add_workers(la, &cpus, err);
	la->pacer.workers = la->workers.v;
	la->pacer.nr_workers = la->workers.nr;
	return ret ?: lookahead__describe(la, err);
}

int lookahead__open(struct source **out, const struct machine *machine,
		    const struct record_request *request, const struct target *target,
		    struct error *err)
{
	int ret = check_request(machine, request, target, err);
	struct lookahead *la = ret ? NULL : calloc(1, sizeof(*la));

	if (!la)
		return ret ?: error__nomem(err);
	la->source = (struct source){ .ops = &lookahead_ops, .plan = &la->plan };
	la->machine = machine;
	la->period = request->period ?: NSEC_PER_SEC / (request->freq ?: DEFAULT_FREQ);
	la->period = max_t(u64, la->period, (NSEC_PER_SEC / MAX_FREQ));
	la->sampler.ops = machine->arch->model;
	la->sampler.depth = request->depth ?: DEFAULT_DEPTH;
	/* A user who chooses the rate or the depth gets it, whatever it costs. */
	la->sampler.budget = request->period || request->freq || request->depth ? 0 :
										  DEFAULT_BUDGET;
	la->sampler.online = &machine->online;
	la->sampler.may_hold = worker__can_preempt();
	la->sampler.may_stop = !request->no_stop && !stops__check_access();

	ret = lookahead__init(la, request, target, err);
	if (ret)
		lookahead__delete(&la->source);
	else
		*out = &la->source;
	return ret;
}

int lookahead__plan(struct plan *plan, const struct machine *machine,
		    const struct record_request *request, struct error *err)
{
	pid_t self = getpid();
	const struct target target = { .pids = { &self, 1, 1 } };
	struct source *source;
	struct lookahead *la;
	int ret = lookahead__open(&source, machine, request, &target, err);

	if (ret)
		return ret;
	la = lookahead_of(source);
	if (la->ticks)
		ret = plan_timer(plan, machine, la->period, &machine->online, err);
	vec__for_each(&la->plan.notes, note)
		if (!ret && plan__note(plan, "%s", *note))
			ret = error__nomem(err);
	lookahead__delete(source);
	return ret;
}
