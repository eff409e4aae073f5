// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>
#include <sys/eventfd.h>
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
#include "util/record/lookahead/sandbox/scheduling.h"
#include "util/record/lookahead/sampler/stats.h"
#include "util/record/lookahead/sampler/ticks.h"
#include "util/record/lookahead/sampler/tracer.h"
#include "util/record/events/trial.h"
#include "util/record/session/rings.h"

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

	/* The timer: the kernel's or, where perf_event_open is denied, ours. */
	struct lookahead_events events;
	struct duty_cycle duty;
	struct pacer pacer;

	struct sandbox_config config;
	struct sampler_group group;
	VEC(struct sampler) samplers;
	struct throttle throttle;
};

static struct lookahead *lookahead_of(struct source *source)
{
	return container_of(source, struct lookahead, source);
}

static int lookahead__start(struct source *source, struct recording *rec, struct error *err)
{
	struct lookahead *la = lookahead_of(source);
	struct source *tracking = la->events.tracking;
	int ret;

	la->group.backlog.rec = rec;
	vec__for_each(&la->samplers, sampler) {
		ret = sampler__start(sampler, err);
		if (ret)
			return ret;
	}
	if (!tracking)
		return pacer__start(&la->pacer, err);
	ret = tracking->ops->start(tracking, rec, err);
	evlist__enable(la->events.ticks);
	return ret;
}

static void lookahead__flush(struct lookahead *la)
{
	lookahead_events__drain(&la->events, &la->group.budget, &la->group.backlog);
	/* A run that was long in the making must not break the promise that ends a round. */
	backlog__flush(&la->group.backlog, la->config.channels.v, la->config.channels.nr,
		       la->drained);
}

static void lookahead__supervise(struct lookahead *la)
{
	u64 served = 0;

	vec__for_each(&la->samplers, sampler)
		served += sampler->served;
	if (la->group.backlog.throttle)
		throttle__update(&la->throttle, served);
	if (la->events.ticks && !la->duty.timer && throttle__spares_ticks(&la->throttle)) {
		la->duty = (struct duty_cycle){ la->events.ticks, la->group.timer_attr,
						&la->group.budget, .end_fd = la->group.end_fd };
		duty_cycle__start(&la->duty);
	}
	sandbox__watch(&la->group.sandbox);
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
		recording__end_round(la->group.backlog.rec);
	la->drained = clock__now();
	lookahead__supervise(la);
	return ret;
}

static void lookahead__join(struct lookahead *la)
{
	eventfd_write(la->group.end_fd, 1);
	duty_cycle__join(&la->duty);
	rates__join(&la->group.backlog.rates);
	pacer__join(&la->pacer);
	vec__for_each(&la->samplers, sampler)
		sampler__join(sampler);
	sandbox__exit(&la->group.sandbox);
}

static int lookahead__stop(struct source *source, struct error *err)
{
	struct lookahead *la = lookahead_of(source);
	struct source *tracking = la->events.tracking;

	if (la->events.ticks)
		evlist__disable(la->events.ticks);
	lookahead__join(la);
	lookahead__flush(la);
	stats__tell(&la->group, la->samplers.v, la->samplers.nr);
	return tracking ? tracking->ops->stop(tracking, err) : 0;
}

static void lookahead__delete(struct source *source)
{
	struct lookahead *la = lookahead_of(source);

	lookahead__join(la);
	lookahead_events__close(&la->events);
	vec__for_each(&la->config.channels, channel)
		channel__exit(channel);
	tasks__exit(&la->group.tasks);
	hashmap__exit(&la->group.fragile.seen);
	hashmap__exit(&la->group.fragile.collected);
	if (la->group.end_fd >= 0)
		close(la->group.end_fd);
	backlog__exit(&la->group.backlog);
	vec__exit(&la->config.channels);
	vec__exit(&la->samplers);
	vec__exit(&source->fds);
	plan__exit(&la->plan);
	free(la);
}

static const struct source_ops lookahead_ops = { lookahead__start, lookahead__drain,
						 lookahead__stop, lookahead__delete };

/* Go on with a timer of our own and with stops, as the kernel's timer is ruled out by @cause. */
static int lookahead__do_without_events(struct lookahead *la, const struct record_request *request,
					const struct target *target, const char *cause,
					struct error *err)
{
	if (request->no_stop || tracer__check_access())
		return error__set(
			err, -EACCES, "%s, so each sample needs a brief stop, which %s", cause,
			request->no_stop ? "--no-stop forbids" : "a seccomp filter forbids too");
	plan__note(
		&la->plan,
		"%s, so each sample stops a thread briefly with ptrace (--no-stop rules that out)",
		cause);
	if (!request->period && !request->freq)
		la->period = NSEC_PER_SEC / DEFAULT_PACER_FREQ;
	la->source.needs_orphans = true;
	la->pacer = (struct pacer){ .target = target,
				    .sandbox = &la->group.sandbox,
				    .period = la->period,
				    .end_fd = la->group.end_fd };
	return 0;
}

static int lookahead__open_events(struct lookahead *la, const struct record_request *request,
				  const struct cpuset *cpus, const struct target *target,
				  struct error *err)
{
	struct lookahead_events *events = &la->events;
	u64 period = la->period;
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
	if (!scheduling__can_preempt())
		return error__set(
			err, -EPERM,
			"the scheduling policy is SCHED_IDLE (see chrt), under which it cannot preempt the program");
	/* Under the throttle, any tick may start a run. A server has few of them in user mode. */
	if (la->group.backlog.throttle)
		period /= 2;
	ret = lookahead_events__open(events, la->machine, period, cpus, request->pages, target,
				     err);
	if (ret == -ENOBUFS && !request->pages)
		return lookahead__do_without_events(
			la, request, target,
			"the limit on locked memory leaves no room for ring buffers (end other recordings, or raise ulimit -l)",
			err);
	if (ret)
		return ret;
	if (events->loses_ticks)
		plan__note(
			&la->plan,
			"the limit on locked memory leaves only small ring buffers, which give fewer samples; end other recordings, or raise ulimit -l");
	la->group.timer = events->ticks;
	la->group.timer_attr = &events->tick_plan.events.v->attr;
	la->group.ticks_per_period = events->ticks_per_period;
	la->group.first_timer = events->first_ticks;
	/* With -t, a thread that we do not follow may map code. */
	if (!target->tids.nr)
		la->group.tracking = rings__evlist(events->tracking);
	vec__append(&la->source.fds, events->tracking->fds.v, events->tracking->fds.nr);
	return 0;
}

static int lookahead__add_cpus(struct lookahead *la, const struct cpuset *cpus, struct error *err)
{
	size_t depth = la->config.depth;
	size_t slots = THROTTLED_SLOTS;

	if (!la->group.backlog.throttle)
		slots = min_t(size_t, slots + QUEUE_NS / la->period, QUEUE_BRANCHES / depth);
	cpuset__for_each(cpus, cpu) {
		/* The CPU may have gone offline. */
		if (la->events.ticks && ring_view__of(la->events.ticks, cpu).fd < 0)
			continue;
		if (channel__init(vec__add(&la->config.channels), cpu, depth, slots))
			return error__errno(err, "%m; raise the limit (ulimit -n)");
	}
	vec__for_each(&la->config.channels, channel)
		vec__push(&la->samplers, { .group = &la->group, .channel = channel });
	la->pacer.samplers = la->samplers.v;
	la->pacer.nr_samplers = la->samplers.nr;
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
	int ret;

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
	ret = check_memory_access(&target->workload, 1, err);
	if (!ret)
		ret = check_memory_access(target->pids.v, target->pids.nr, err);
	if (!ret)
		ret = check_memory_access(target->tids.v, target->tids.nr, err);
	return ret;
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
	struct cpuset cpus = la->machine->online;
	int ret;

	la->group.end_fd = eventfd(0, EFD_CLOEXEC);
	backlog__init(&la->group.backlog, la->config.depth, la->group.end_fd);
	if (la->group.end_fd < 0)
		return error__errno(err, "cannot start look-ahead: %m");
	/* A user who chooses the rate or the depth gets it, whatever it costs. */
	if (!request->period && !request->freq && !request->depth) {
		throttle__init(&la->throttle, &la->group.budget);
		la->group.backlog.throttle = &la->throttle;
	}
	la->source.needs_orphans = yama_needs_ancestry();
	la->plan.method = METHOD_LOOKAHEAD;

	ret = target->cpu_text ? cpuset__parse(&cpus, target->cpu_text, err) : 0;
	if (!ret)
		ret = lookahead__open_events(la, request, &cpus, target, err);
	if (!ret)
		ret = lookahead__add_cpus(la, &cpus, err);
	if (ret)
		return ret;
	tasks__init(&la->group.tasks);
	pthread_mutex_init(&la->group.fragile.lock, NULL);
	lookahead_events__describe(&la->events, &la->plan, la->machine, la->period);
	return sandbox__init(&la->group.sandbox, &la->config, err);
}

int lookahead__open(struct source **out, const struct machine *machine,
		    const struct record_request *request, const struct target *target,
		    struct error *err)
{
	int ret = check_request(machine, request, target, err);
	struct lookahead *la;

	if (ret)
		return ret;
	la = xcalloc(1, sizeof(*la));
	la->source = (struct source){ .ops = &lookahead_ops, .plan = &la->plan };
	la->machine = machine;
	la->period = request->period ?: NSEC_PER_SEC / (request->freq ?: DEFAULT_FREQ);
	la->period = max_t(u64, la->period, (NSEC_PER_SEC / MAX_FREQ));
	la->config = (struct sandbox_config){
		.ops = machine->arch->model,
		.depth = request->depth ?: DEFAULT_DEPTH,
		.online = &machine->online,
	};

	ret = lookahead__init(la, request, target, err);
	if (ret)
		lookahead__delete(&la->source);
	else
		*out = &la->source;
	return ret;
}

static void copy_events(struct plan *plan, const struct plan *from)
{
	vec__for_each(&from->events, event)
		plan__add(plan, event->name, &event->attr, &event->cpus);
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
	copy_events(plan, &la->events.tick_plan);
	copy_events(plan, &la->events.first_plan);
	if (la->events.tracking)
		copy_events(plan, la->events.tracking->plan);
	vec__for_each(&la->plan.notes, note)
		plan__note(plan, "%s", *note);
	lookahead__delete(source);
	return 0;
}
