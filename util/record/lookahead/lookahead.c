// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <linux/capability.h>
#include <linux/kernel.h>
#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/base/file.h"
#include "util/record/lookahead/sampler/duty.h"
#include "util/record/lookahead/sampler/events.h"
#include "util/record/lookahead/lookahead.h"
#include "util/record/lookahead/sampler/pacer.h"
#include "util/record/lookahead/sampler/scheduling.h"
#include "util/record/lookahead/stats.h"
#include "util/record/events/trial.h"

/* The most runs a second that the throttle may allow. Following /proc so often would cost too much. */
#define DEFAULT_FREQ 385
#define DEFAULT_PACER_FREQ 59
#define DEFAULT_DEPTH 2720
#define MAX_FREQ 5000
#define MAX_DEPTH 65536
/* A CPU's queue holds the runs of this long besides those that the throttle allows, up to a limit. */
#define QUEUE_NS (200 * NSEC_PER_MSEC)
#define THROTTLED_SLOTS 48
#define QUEUE_BRANCHES (2 << 20)

struct lookahead {
	struct source source;
	struct plan plan; /* the file's */
	const struct machine *machine;
	u64 period;
	u64 drained; /* when the last round ended */
	bool told_of_stops;

	/* The timer: the kernel's or, where perf_event_open is denied, ours. */
	struct lookahead_events events;
	struct duty_cycle duty;
	struct pacer pacer;

	struct sampler_config config;
	struct sandbox sandbox;
	VEC(struct broker) brokers;
	int end_fd; /* readable once sampling is to end */
	struct throttle throttle;
	struct backlog backlog;
};

static struct lookahead *lookahead_of(struct source *source)
{
	return container_of(source, struct lookahead, source);
}

static int lookahead__start(struct source *source, struct recording *rec, struct error *err)
{
	struct lookahead *la = lookahead_of(source);
	struct source *tracking = la->events.tracking;
	int ret = 0;

	la->backlog.rec = rec;
	vec__for_each(&la->brokers, broker)
		ret = ret ?: broker__start(broker, err);
	if (ret)
		return ret;
	if (!tracking)
		return pacer__start(&la->pacer, err);
	ret = tracking->ops->start(tracking, rec, err);
	evlist__enable(la->events.ticks);
	return ret;
}

static void lookahead__flush(struct lookahead *la)
{
	lookahead_events__drain(&la->events, la->config.budget, &la->backlog);
	/* A run that was long in the making must not break the promise that ends a round. */
	backlog__flush(&la->backlog, la->config.channels.v, la->config.channels.nr, la->drained);
}

static void lookahead__supervise(struct lookahead *la)
{
	u64 served = 0, late_stops = 0;

	vec__for_each(&la->brokers, broker) {
		served += broker->served + broker->channel->shared->stats.served;
		late_stops += broker->late_stops;
	}
	if (la->backlog.throttle)
		throttle__update(&la->throttle, served);
	if (la->events.ticks && !la->duty.timer && throttle__spares_ticks(&la->throttle)) {
		la->duty = (struct duty_cycle){ la->events.ticks,
						&la->events.tick_plan.events.v->attr,
						la->config.budget, .end_fd = la->end_fd };
		duty_cycle__start(&la->duty);
	}
	if (late_stops && !la->told_of_stops)
		messages__note(
			la->backlog.rec->messages,
			"look-ahead does not get the CPU in time to hold the program's threads, so it stops them briefly instead (--no-stop rules that out)");
	la->told_of_stops |= late_stops;
	sandbox__watch(&la->sandbox);
}

static int lookahead__drain(struct source *source, struct error *err)
{
	struct lookahead *la = lookahead_of(source);
	struct source *tracking = la->events.tracking;
	int ret = 0;

	lookahead__flush(la);
	if (tracking)
		ret = tracking->ops->drain(tracking, err);
	else
		recording__end_round(la->backlog.rec);
	la->drained = clock__now();
	lookahead__supervise(la);
	return ret;
}

static void lookahead__join(struct lookahead *la)
{
	eventfd_write(la->end_fd, 1);
	duty_cycle__join(&la->duty);
	pacer__join(&la->pacer);
	vec__for_each(&la->brokers, broker)
		broker__join(broker);
	sandbox__exit(&la->sandbox);
}

static int lookahead__stop(struct source *source, struct error *err)
{
	struct lookahead *la = lookahead_of(source);
	struct source *tracking = la->events.tracking;

	if (la->events.ticks)
		evlist__disable(la->events.ticks);
	lookahead__join(la);
	lookahead__flush(la);
	stats__tell(la->brokers.v, la->brokers.nr, &la->sandbox, &la->backlog,
		    la->backlog.rec->messages);
	return tracking ? tracking->ops->stop(tracking, err) : 0;
}

static void lookahead__delete(struct source *source)
{
	struct lookahead *la = lookahead_of(source);

	lookahead__join(la);
	lookahead_events__close(&la->events);
	vec__for_each(&la->config.channels, channel)
		channel__exit(channel);
	if (la->config.budget)
		munmap(la->config.budget, sizeof(*la->config.budget));
	if (la->end_fd >= 0)
		close(la->end_fd);
	backlog__exit(&la->backlog);
	vec__exit(&la->config.channels);
	vec__exit(&la->config.tracking_fds);
	vec__exit(&la->brokers);
	vec__exit(&source->fds);
	plan__exit(&la->plan);
	free(la);
}

static const struct source_ops lookahead_ops = { lookahead__start, lookahead__drain,
						 lookahead__stop, lookahead__delete };

/* Tell the user that each sample is a stop, because of @cause, or fail if none may be. */
static int lookahead__rely_on_stops(struct lookahead *la, const struct record_request *request,
				    const char *cause, struct error *err)
{
	if (!la->config.may_stop)
		return error__set(
			err, -EACCES, "%s, so each sample needs a brief stop, which %s", cause,
			request->no_stop ? "--no-stop forbids" : "a seccomp filter forbids too");
	la->told_of_stops = true;
	if (plan__note(
		    &la->plan,
		    "%s, so each sample stops a thread briefly with ptrace (--no-stop rules that out)",
		    cause))
		return error__nomem(err);
	return 0;
}

/* Go on with a timer of our own, as the kernel's cannot be had because of @cause. */
static int lookahead__do_without_events(struct lookahead *la, const struct record_request *request,
					const struct target *target, const char *cause,
					struct error *err)
{
	if (!request->period && !request->freq)
		la->period = NSEC_PER_SEC / DEFAULT_PACER_FREQ;
	la->config.reports_mappings = la->source.needs_orphans = true;
	la->pacer = (struct pacer){ .target = target,
				    .sandbox = &la->sandbox,
				    .period = la->period,
				    .end_fd = la->end_fd };
	return lookahead__rely_on_stops(la, request, cause, err);
}

static int lookahead__open_events(struct lookahead *la, const struct record_request *request,
				  const struct cpuset *cpus, const struct target *target,
				  struct error *err)
{
	struct lookahead_events *events = &la->events;
	const struct source *tracking;
	int ret;

	if (!trial__takes((struct perf_event_attr){}) &&
	    (errno == EACCES || errno == EPERM || errno == ENOSYS)) {
		char cause[80] =
			"perf_event_open is denied (by a seccomp filter or a security module)";

		if (la->machine->paranoid > 2)
			snprintf(cause, sizeof(cause),
				 "perf_event_open is denied (kernel.perf_event_paranoid is %d)",
				 la->machine->paranoid);
		return lookahead__do_without_events(la, request, target, cause, err);
	}
	ret = lookahead_events__open(events, la->machine, la->period, cpus, request->pages, target,
				     err);
	if (ret == -ENOBUFS && !request->pages)
		return lookahead__do_without_events(
			la, request, target,
			"the limit on locked memory leaves no room for ring buffers (end other recordings, or raise ulimit -l)",
			err);
	if (ret)
		return ret;
	if (events->loses_ticks &&
	    plan__note(
		    &la->plan,
		    "the limit on locked memory leaves only small ring buffers, which give fewer samples; end other recordings, or raise ulimit -l"))
		return error__nomem(err);
	tracking = events->tracking;
	la->config.ticks_per_period = events->ticks_per_period;
	la->config.first_ticks = events->first_ticks;
	/* With -t, a thread that we do not follow may map code. */
	if (vec__append(&la->source.fds, tracking->fds.v, tracking->fds.nr) ||
	    (!target->tids.nr &&
	     vec__append(&la->config.tracking_fds, tracking->fds.v, tracking->fds.nr)))
		return error__nomem(err);
	if (!la->config.may_hold)
		return lookahead__rely_on_stops(
			la, request, "the scheduling policy is SCHED_IDLE (see chrt)", err);
	return 0;
}

static int lookahead__add_cpus(struct lookahead *la, const struct cpuset *cpus, struct error *err)
{
	size_t depth = la->config.depth;
	size_t slots = la->backlog.throttle ? THROTTLED_SLOTS :
					      min((size_t)(QUEUE_NS / la->period) + THROTTLED_SLOTS,
						  QUEUE_BRANCHES / depth);

	cpuset__for_each(cpus, cpu) {
		int ring_fd = timer__ring_fd(la->events.ticks, cpu);

		if (ring_fd < 0 && la->events.ticks)
			continue;
		if (vec__push(&la->config.channels,
			      { cpu, ring_fd, timer__ring_fd(la->events.first_ticks, cpu),
				.shared = NULL }))
			return error__nomem(err);
		if (channel__init(&la->config.channels.v[la->config.channels.nr - 1], depth, slots))
			return error__errno(err, "%m; raise the limit (ulimit -n)");
	}
	vec__for_each(&la->config.channels, channel)
		if (vec__push(&la->brokers, { channel, &la->sandbox, &la->backlog,
					      la->events.first_ticks, .end_fd = la->end_fd }))
			return error__nomem(err);
	la->pacer.brokers = la->brokers.v;
	la->pacer.nr_brokers = la->brokers.nr;
	return 0;
}

static int check_memory_access(const pid_t *tids, size_t nr, struct error *err)
{
	for (size_t i = 0; i < nr; i++) {
		/* A plan is tried on ourselves, whom file capabilities make unreadable. */
		int ret = tids[i] && tids[i] != getpid() ? task__check_access(tids[i]) : 0;

		if (ret)
			return error__set(
				err, ret,
				"the memory of task %d may not be read through /proc (%m), which kernel.yama.ptrace_scope or the task's owner decides",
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

/* Yama lets an ordinary user read only the memory of descendants, and daemons shed their parents. */
static bool yama_needs_ancestry(void)
{
	char *scope = file__read_text("%s/sys/kernel/yama/ptrace_scope", procfs__root());
	bool needs = scope && atoi(scope) == 1 &&
		     !(task__status(getpid(), "CapEff", 16) >> CAP_SYS_PTRACE & 1);

	free(scope);
	return needs;
}

static int lookahead__init(struct lookahead *la, const struct record_request *request,
			   const struct target *target, struct error *err)
{
	struct budget *budget = mmap(NULL, sizeof(*budget), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct cpuset cpus = la->machine->online;
	int ret;

	la->config.budget = budget == MAP_FAILED ? NULL : budget;
	la->end_fd = eventfd(0, EFD_CLOEXEC);
	if (backlog__init(&la->backlog, la->config.depth) || !la->config.budget || la->end_fd < 0)
		return error__errno(err, "cannot start look-ahead: %m");
	/* A user who chooses the rate or the depth gets it, whatever it costs. */
	if (!request->period && !request->freq && !request->depth) {
		throttle__init(&la->throttle, budget);
		la->backlog.throttle = &la->throttle;
	}
	la->source.needs_orphans = yama_needs_ancestry();
	la->plan.method = METHOD_LOOKAHEAD;

	ret = target->cpu_text ? cpuset__parse(&cpus, target->cpu_text, err) : 0;
	ret = ret ?: lookahead__open_events(la, request, &cpus, target, err);
	ret = ret ?: lookahead__add_cpus(la, &cpus, err);
	ret = ret ?: sandbox__init(&la->sandbox, &la->config, err);
	return ret   ?:
		       lookahead_events__describe(&la->events, &la->plan, la->machine, la->period,
						  err);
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
	la->config = (struct sampler_config){
		.ops = machine->arch->model,
		.depth = request->depth ?: DEFAULT_DEPTH,
		.online = &machine->online,
		.may_hold = scheduling__can_preempt(),
		.may_stop = !request->no_stop && !stops__check_access(),
	};

	ret = lookahead__init(la, request, target, err);
	if (ret)
		lookahead__delete(&la->source);
	else
		*out = &la->source;
	return ret;
}

/* Add the events of @from, which may be NULL, to @plan. */
static int copy_events(struct plan *plan, const struct plan *from)
{
	for (size_t i = 0; from && i < from->events.nr; i++) {
		const struct plan_event *event = &from->events.v[i];

		if (!plan__add(plan, event->name, &event->attr, &event->cpus))
			return -ENOMEM;
	}
	return 0;
}

int lookahead__plan(struct plan *plan, const struct machine *machine,
		    const struct record_request *request, const struct target *target,
		    struct error *err)
{
	pid_t self = getpid();
	struct target trial = { .cpu_text = target->cpu_text, .delayed = target->delayed };
	struct source *source;
	struct lookahead *la;
	int ret;

	if (target__attaches(target))
		trial.pids = (pid_list){ &self, 1, 1 };
	else
		trial.workload = self;
	ret = lookahead__open(&source, machine, request, &trial, err);
	if (ret)
		return ret;
	la = lookahead_of(source);
	ret = copy_events(plan, &la->events.tick_plan)		?:
		      copy_events(plan, &la->events.first_plan) ?:
		      copy_events(plan, la->events.tracking ? la->events.tracking->plan : NULL);
	vec__for_each(&la->plan.notes, note)
		ret = ret ?: plan__note(plan, "%s", *note);
	lookahead__delete(source);
	return ret ? error__nomem(err) : 0;
}
