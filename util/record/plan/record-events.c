// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include "util/record/events/parse.h"
#include "util/record/events/vendor.h"
#include "util/record/plan/record-events.h"
#include "util/record/plan/spe.h"
#include "util/record/events/trial.h"

/* Taken branches between samples. Prime, so that no loop is always caught at the same place. */
#define BRANCH_PERIOD 200003

static bool is_on_precise_pmu(const struct event *event, const struct pmu_vendor *vendor)
{
	return vendor->precise_pmu && event->pmu && !strcmp(event->pmu->name, vendor->precise_pmu);
}

/* A busy loop is sure to set it off. Other events may simply be rare. */
static bool must_fire(const struct event *event, const struct pmu_vendor *vendor)
{
	return !event->typed || is_on_precise_pmu(event, vendor) ||
	       event__is_generic(event, PERF_COUNT_HW_CPU_CYCLES) ||
	       event__is_generic(event, PERF_COUNT_HW_INSTRUCTIONS) ||
	       event__is_generic(event, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

/* Refuse @event if it opens but is of no use. One that fires only imprecisely steps down. */
static void prove(struct event *event, const struct machine *machine, struct plan *plan)
{
	bool sure = must_fire(event, machine__vendor(machine));
	enum trial_samples result;

	if (event->refused || !event->pmu || event->member ||
	    (!sure && !(event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)))
		return;
	result = trial__sample(event);
	if (result == TRIAL_SILENT && sure && event->attr.precise_ip) {
		event->attr.precise_ip = 0;
		snprintf(event->why, sizeof(event->why), "precise events open, but never fire");
		plan__reason(plan, "%s has precision 0: %s", event->name, event->why);
		result = trial__sample(event);
	}
	if (result == TRIAL_SILENT && sure)
		event__refuse(event, -ENODATA, TRIAL_WHY_SILENT);
	if (result == TRIAL_EMPTY) {
		struct error why = {
			.msg = "the event opens, but its branch stacks are empty; a hypervisor or the firmware may withhold them"
		};

		/* Some kernels accept the request where there is no recorder at all. */
		if (!pmu__cap(event->pmu, "branches"))
			trial__explain(event, machine, -EOPNOTSUPP, &why);
		event__refuse(event, -ENODATA, why.msg);
	}
}

static enum method method_of(const event_list *list, const struct pmu_vendor *vendor)
{
	enum method method = METHOD_TIMER;

	vec__for_each(list, event) {
		if (event->refused)
			continue;
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			return METHOD_LBR;
		if (event->is_spe)
			return METHOD_SPE;
		if ((event->pmu && event->attr.precise_ip && vendor->precise_name) ||
		    is_on_precise_pmu(event, vendor))
			method = METHOD_PRECISE;
		else if (method == METHOD_TIMER && !event__is_clock(event))
			method = METHOD_EVENT;
	}
	return method;
}

/* Why the settled @list falls short of a method, though some of its events work. */
static const char *first_cause(const event_list *list, const char *otherwise)
{
	vec__for_each(list, event)
		if (*event->why)
			return event->why;
	return otherwise;
}

/* Plan @list, which sampling__apply() has seen, if it achieves @needed (auto: any method). */
static int plan__list(struct plan *plan, const struct sampling *sampling, event_list *list,
		      enum method needed, struct error *err)
{
	struct opener opener = sampling__opener(sampling, plan);
	int ret;

	event_list__restrict(list, &sampling->cpus);
	ret = opener__settle(&opener, list, err);
	vec__for_each(list, event)
		if (!ret)
			prove(event, sampling->machine, plan);
	ret = ret ?: event_list__check_any(list, err);
	if (ret)
		return ret;
	plan->method = method_of(list, machine__vendor(sampling->machine));
	if (needed == METHOD_LBR && plan->method != needed)
		return error__set(err, -EOPNOTSUPP, "%s",
				  first_cause(list, "only a core's own events have branch stacks"));
	if (needed == METHOD_TIMER && plan->method != needed)
		return error__set(err, -EINVAL,
				  "that method samples a clock; leave out -e or --method");
	if (needed == METHOD_SPE && plan->method != needed)
		return error__set(err, -EINVAL,
				  "that method samples with Arm SPE; leave out -e or --method");
	if (needed == METHOD_PRECISE && plan->method != needed)
		return error__set(err, -EOPNOTSUPP, "%s",
				  first_cause(list, "this event cannot be sampled precisely here"));
	return sampling__finish(sampling, list, plan, err);
}

/* Add the event of @pmu that @terms give, made to sample. */
static int add_own_event(event_list *list, const struct sampling *sampling, const struct pmu *pmu,
			 const char *terms, bool precise, u64 period, u64 branch_type,
			 struct plan *plan, struct error *err)
{
	int ret = event_list__add(list, sampling->machine, err, "%s/%s/", pmu->name, terms);
	struct event *event;

	if (ret)
		return ret;
	event = &list->v[list->nr - 1];
	event->attr.precise_ip = precise ? EVENT_MAX_PRECISE : 0;
	sampling__apply(sampling, event, period, branch_type, plan);
	return 0;
}

/* All core types get the same period, so that a sample stands for as many branches on each. */
static int add_branch_events(event_list *list, const struct sampling *sampling, struct plan *plan,
			     struct error *err)
{
	u64 type = sampling->branch_type ?: PERF_SAMPLE_BRANCH_ANY;
	int ret = 0;

	machine__for_each_core_pmu(sampling->machine, pmu) {
		struct branch_recorder recorder = machine__branch_recorder(sampling->machine, pmu);
		bool no_calls = type == PERF_SAMPLE_BRANCH_CALL_STACK && !recorder.call_stacks;

		if (no_calls && pmu__cap(pmu, "branches"))
			plan__note(
				plan,
				"using the last branches in place of the open calls, which %s cannot keep",
				recorder.name);
		if (!ret)
			ret = add_own_event(list, sampling, pmu, recorder.terms, recorder.precise,
					    BRANCH_PERIOD, no_calls ? PERF_SAMPLE_BRANCH_ANY : type,
					    plan, err);
	}
	return ret;
}

static int add_precise_events(event_list *list, const struct sampling *sampling, struct plan *plan,
			      struct error *err)
{
	const struct machine *machine = sampling->machine;
	const struct pmu_vendor *vendor = machine__vendor(machine);
	int ret = 0;

	if (!vendor->precise_name)
		return error__set(err, -EOPNOTSUPP, "this CPU takes no precise samples");
	vec__for_each(&machine->pmus, pmu)
		if (!ret &&
		    (vendor->precise_pmu ? !strcmp(pmu->name, vendor->precise_pmu) : pmu->core))
			ret = add_own_event(list, sampling, pmu, vendor->precise_terms, pmu->core,
					    vendor->precise_period, 0, plan, err);
	if (!ret && !list->nr)
		return error__set(err, -ENOENT, "the kernel lists no %s: %s", vendor->precise_pmu,
				  machine->guest ? "hypervisors do not pass it on" :
						   "the firmware may have turned it off");
	return ret;
}

static int add_spe_event(event_list *list, const struct sampling *sampling, struct plan *plan,
			 struct error *err)
{
	const struct pmu *pmu = machine__spe_pmu(sampling->machine);
	struct cpuset blind = sampling->cpus;

	if (!machine__vendor(sampling->machine)->spe_pmu)
		return error__set(err, -EOPNOTSUPP, "only Arm CPUs have SPE");
	if (!pmu)
		return error__set(err, -ENOENT, "%s", spe__why_missing(sampling->machine));
	cpuset__subtract(&blind, &pmu->cpus);
	if (cpuset__count(&blind))
		return error__set(err, -EOPNOTSUPP, "CPUs %s have no SPE; leave them out with -C",
				  cpuset__text(&blind).str);
	return add_own_event(list, sampling, pmu, SPE_BRANCH_TERMS, false, 0, 0, plan, err);
}

static int add_timer_event(event_list *list, const struct sampling *sampling, struct plan *plan,
			   struct error *err)
{
	int ret = event_list__parse(list, sampling->machine, "cpu-clock", err);

	if (!ret)
		sampling__apply(sampling, list->v, 0, 0, plan);
	return ret;
}

int plan__method(struct plan *plan, const struct sampling *sampling, enum method method,
		 struct error *err)
{
	event_list list = {};
	int ret;

	if (method == METHOD_TIMER)
		ret = add_timer_event(&list, sampling, plan, err);
	else if (method == METHOD_SPE)
		ret = add_spe_event(&list, sampling, plan, err);
	else if (!sampling->machine->nr_core_pmus)
		ret = error__set(err, -ENOENT, "%s", trial__why_no_pmu(sampling->machine));
	else if (method == METHOD_LBR)
		ret = add_branch_events(&list, sampling, plan, err);
	else
		ret = add_precise_events(&list, sampling, plan, err);
	ret = ret ?: plan__list(plan, sampling, &list, method, err);
	vec__exit(&list);
	return ret;
}

int plan__typed(struct plan *plan, const struct sampling *sampling, const event_list *typed,
		u64 branch_type, struct error *err)
{
	enum method needed = sampling->request->method;
	bool can_be_precise = machine__vendor(sampling->machine)->precise_name;
	bool precise = needed == METHOD_PRECISE;
	event_list list = {};
	int ret = 0;

	vec__append(&list, typed->v, typed->nr);
	vec__for_each(&list, event) {
		bool core = event->pmu && event->pmu->core;

		if (!needed && can_be_precise && event->pmu && event->attr.precise_ip &&
		    !event->best_precision)
			needed = METHOD_PRECISE;
		if (precise && core && !event->attr.precise_ip) {
			event->attr.precise_ip = EVENT_MAX_PRECISE;
			event->best_precision = true;
		}
		sampling__apply(sampling, event, 0, core ? branch_type : 0, plan);
	}
	ret = plan__list(plan, sampling, &list, branch_type ? METHOD_LBR : needed, err);
	vec__exit(&list);
	return ret;
}
