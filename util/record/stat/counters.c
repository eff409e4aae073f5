// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "util/record/events/parse.h"
#include "util/record/events/vendor.h"
#include "util/record/stat/counters.h"
#include "util/record/plan/opener.h"

#define DEFAULT_EVENTS                                            \
	"task-clock,context-switches,cpu-migrations,page-faults," \
	"cycles,instructions,branches,branch-misses"
#define MAX_TOPDOWN_EVENTS 8

static int counters__add_topdown(struct counters *counters, const struct pmu *pmu,
				 struct error *err)
{
	const struct pmu_vendor *vendor = machine__vendor(counters->machine);
	const struct topdown_recipe *recipe = vendor->topdown ?
						      vendor->topdown(counters->machine, pmu) :
						      NULL;
	event_list *events = &counters->events;

	if (!recipe)
		return 0;
	for (int i = 0; recipe->terms[i]; i++) {
		int ret = event_list__add(events, counters->machine, err, "%s/%s/", pmu->name,
					  recipe->terms[i]);

		if (ret)
			return ret;
		events->v[events->nr - 1].member = i > 0 && !recipe->ungrouped;
		events->v[events->nr - 1].topdown_input = i + 1;
	}
	vec__push(&counters->topdowns, { .pmu = pmu, .recipe = recipe });
	return 0;
}

static int counters__list_events(struct counters *counters, struct error *err)
{
	int ret = 0;

	vec__for_each(&counters->typed, text)
		ret = ret ?: event_list__parse(&counters->events, counters->machine, *text, err);
	vec__for_each(&counters->events, event)
		event->typed = true;
	if (counters->typed.nr)
		return ret;
	ret = event_list__parse(&counters->events, counters->machine, DEFAULT_EVENTS, err);
	machine__for_each_core_pmu(counters->machine, pmu)
		ret = ret ?: counters__add_topdown(counters, pmu, err);
	return ret;
}

static void event__make_counting(struct event *event, const struct target *target)
{
	event->attr.freq = event->attr.sample_period = event->attr.sample_type = 0;
	event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	/* Precision is a quality of samples. */
	event->attr.precise_ip = 0;
	/* A package's counters belong to no task. */
	event->all_tasks = target->system_wide || (event->pmu && event->pmu->shared);
}

/* The index in ->events of the clock for @event's CPUs, or 0 if it has none. */
static size_t counters__find_clock(const struct counters *counters, const struct event *event)
{
	for (size_t i = counters->list.nr; event->pmu && i < counters->events.nr; i++)
		if (cpuset__equal(&counters->events.v[i].cpus, &event->cpus))
			return i;
	return 0;
}

/*
 * The kernel takes a task's time on other CPUs for time that an event waited for a counter,
 * and scaling by that would count it twice. So time the task on each such set of CPUs.
 */
static int counters__add_clocks(struct counters *counters, const struct target *target,
				struct error *err)
{
	for (size_t i = 0; i < counters->list.nr; i++) {
		const struct event event = counters->events.v[i];
		struct event *clock;

		if (!event.pmu || event.refused || event.all_tasks ||
		    cpuset__equal(&event.cpus, &counters->machine->online) ||
		    counters__find_clock(counters, &event))
			continue;
		if (event_list__parse(&counters->events, counters->machine, "task-clock:u", err))
			return err->code;
		clock = &counters->events.v[counters->events.nr - 1];
		clock->cpus = event.cpus;
		event__make_counting(clock, target);
	}
	return 0;
}

static int counters__fill_plan(struct counters *counters, const struct target *target,
			       struct error *err)
{
	struct plan_event *planned;
	int ret;

	vec__for_each(&counters->events, event)
		vec__add(&counters->list);
	ret = counters__add_clocks(counters, target, err);
	ret = ret ?: plan__add_events(&counters->plan, &counters->events, err);
	if (ret)
		return ret;

	planned = counters->plan.events.v;
	for (size_t i = 0; i < counters->list.nr; i++) {
		counters->list.v[i].event = &counters->events.v[i];
		if (counters->events.v[i].refused)
			continue;
		/* One descriptor follows a task anywhere; a hybrid's PMU keeps to its own CPUs. */
		if (!planned->all_tasks && !target->cpu_text)
			planned->cpus = (struct cpuset){};
		planned->all_tasks &= !target->system_wide;
		planned++;
	}
	return 0;
}

int counters__plan(struct counters *counters, const struct machine *machine,
		   const struct target *target, struct error *err)
{
	struct opener opener = { .machine = machine,
				 .plan = &counters->plan,
				 .force = counters->force,
				 .strict = counters->strict };
	struct cpuset cpus;
	int ret;

	counters->machine = machine;
	ret = target__cpus(target, &machine->online, &cpus, err);
	ret = ret ?: counters__list_events(counters, err);
	if (ret)
		return ret;
	event_list__restrict(&counters->events, &cpus);
	vec__for_each(&counters->events, event)
		event__make_counting(event, target);
	ret = opener__settle(&opener, &counters->events, err);
	if (ret)
		return ret;

	/* As in perf, an event that this machine lacks is a result; a lack of permission is not. */
	ret = event_list__check_any(&counters->events, err);
	if (ret == -EACCES || ret == -EPERM || !counters->events.nr) {
		error__prefix(err, "cannot count: ");
		return ret;
	}
	return opener__report(&opener, &counters->events, err) ?:
		       counters__fill_plan(counters, target, err);
}

static struct event_count counters__count(const struct counters *counters,
					  const struct evlist *evlist, size_t index)
{
	size_t planned = 0;

	for (size_t i = 0; i < index; i++)
		planned += !counters->events.v[i].refused;
	return evlist__count(evlist, planned);
}

static void counters__read_one(struct counters *counters, const struct evlist *evlist, size_t index)
{
	struct counter *counter = &counters->list.v[index];
	const struct event *event = counter->event;
	struct event_count count = counters__count(counters, evlist, index);
	size_t clock = event->all_tasks ? 0 : counters__find_clock(counters, event);
	u64 due = clock ? counters__count(counters, evlist, clock).value : count.enabled;

	counter->counted = count.running;
	counter->running = count.running;
	/* Only hardware is multiplexed, and two clocks never agree to the last part in a thousand. */
	counter->share = event->pmu && count.running < due * 0.999 ? (double)count.running / due :
								     1;
	counter->value = count.running ? count.value * event->scale / counter->share : 0;
}

static void counters__compute_topdown(const struct counters *counters, struct pmu_topdown *topdown)
{
	struct topdown *shares = &topdown->shares;
	double counts[MAX_TOPDOWN_EVENTS];
	int found = 0;

	vec__for_each(&counters->list, counter) {
		const struct event *event = counter->event;

		if (event->pmu != topdown->pmu || !event->topdown_input || !counter->counted)
			continue;
		counts[event->topdown_input - 1] = counter->value;
		topdown->time = counter->running / counter->share;
		found++;
	}
	if (topdown->recipe->terms[found])
		return;
	*shares = topdown->recipe->compute(counts, counters->machine, topdown->pmu);
	topdown->known = isfinite(shares->frontend + shares->bad_speculation + shares->retiring +
				  shares->backend);
	/* These are differences of counts that may have been taken at different times. */
	shares->bad_speculation = fmax(shares->bad_speculation, 0);
	shares->backend = fmax(shares->backend, 0);
}

void counters__read(struct counters *counters, const struct evlist *evlist)
{
	for (size_t i = 0; i < counters->list.nr; i++)
		if (!counters->events.v[i].refused)
			counters__read_one(counters, evlist, i);
	vec__for_each(&counters->topdowns, topdown)
		counters__compute_topdown(counters, topdown);
}

bool counters__topdown(const struct counters *counters, struct topdown *shares)
{
	double time = 0;

	*shares = (struct topdown){};
	vec__for_each(&counters->topdowns, topdown)
		time += topdown->known ? topdown->time : 0;
	vec__for_each(&counters->topdowns, topdown) {
		double weight = topdown->time / time;

		if (!topdown->known)
			continue;
		shares->frontend += weight * topdown->shares.frontend;
		shares->bad_speculation += weight * topdown->shares.bad_speculation;
		shares->retiring += weight * topdown->shares.retiring;
		shares->backend += weight * topdown->shares.backend;
	}
	return time > 0;
}

void counters__exit(struct counters *counters)
{
	vec__exit(&counters->typed);
	plan__exit(&counters->plan);
	vec__exit(&counters->events);
	vec__exit(&counters->list);
	vec__exit(&counters->topdowns);
}
