// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <linux/kernel.h>
#include "util/record/events/parse.h"
#include "util/record/events/vendor.h"
#include "util/record/method/method.h"
#include "util/record/method/probe.h"
#include "util/record/stat/counters.h"
#include "util/record/plan/mem.h"
#include "util/record/events/trial.h"
#include "util/record/session/synth.h"

/* One question. An answer is 0 or -errno, with the detail in ->said either way. */
struct question {
	const struct machine *machine;
	const struct pmu *pmu;
	struct target target;
	struct record_request request;
	struct plan plan;
	struct error said;
};

static int question__name_events(struct question *q)
{
	vec__for_each(&q->plan.events, event)
		if (event->attr.sample_period && event->attr.type != PERF_TYPE_SOFTWARE)
			error__append(&q->said, "%s%s%s", *q->said.msg ? " " : "", event->name,
				      event->all_tasks ? ", per CPU and filtered" : "");
	vec__for_each(&q->plan.warnings, line)
		error__append(&q->said, "; %s", *line);
	return 0;
}

static int question__sample(struct question *q, enum method method, const char *name)
{
	struct sampling sampling;
	int ret = sampling__init(&sampling, q->machine, &q->request, &q->target, &q->said);

	if (!ret && q->pmu)
		sampling.cpus = q->pmu->cpus;
	ret = ret ?: plan__method(&q->plan, &sampling, method, &q->said);
	if (ret)
		return ret;
	error__format(&q->said, 0, "%s", name);
	return question__name_events(q);
}

static int ask_counting(struct question *q)
{
	struct opener opener = { .machine = q->machine, .plan = &q->plan };
	event_list list = {};
	int ret = event_list__add(&list, q->machine, &q->said, "%s/cycles/u", q->pmu->name);

	ret = ret ?: opener__settle(&opener, &list, &q->said);
	ret = ret ?: event_list__check_any(&list, &q->said);
	if (!ret && trial__sample(list.v) == TRIAL_SILENT)
		ret = error__set(&q->said, -ENODATA, "%s", TRIAL_WHY_SILENT);
	vec__exit(&list);
	return ret;
}

static int ask_topdown(struct question *q)
{
	struct counters counters = {};
	int ret = counters__plan(&counters, q->machine, &q->target, &q->said);
	bool offered = false;

	vec__for_each(&counters.events, event) {
		if (ret || event->pmu != q->pmu || !event->topdown_input)
			continue;
		offered = true;
		if (event->refused)
			ret = error__set(&q->said, event->refused, "%s", event->why);
	}
	counters__exit(&counters);
	if (!ret && !offered)
		return error__set(&q->said, -ENOENT, "this CPU has no top-down events");
	return ret;
}

static int ask_branches(struct question *q)
{
	char name[64];

	snprintf(name, sizeof(name), "%s, with", machine__branch_recorder(q->machine, q->pmu).name);
	return question__sample(q, METHOD_LBR, name);
}

static int ask_precise(struct question *q)
{
	char name[64];

	snprintf(name, sizeof(name), "%s, with", machine__vendor(q->machine)->precise_name ?: "");
	return question__sample(q, METHOD_PRECISE, name);
}

static int ask_spe(struct question *q)
{
	return question__sample(q, METHOD_SPE, "");
}

static int ask_memory(struct question *q)
{
	struct mem_request wanted = {};
	struct sampling sampling;
	int ret = sampling__init(&sampling, q->machine, &q->request, &q->target, &q->said);

	if (q->pmu)
		sampling.cpus = q->pmu->cpus;
	return ret ?: plan__mem(&q->plan, &sampling, &wanted, &q->said) ?: question__name_events(q);
}

static int ask_pmu(struct question *q)
{
	return error__set(&q->said, -ENOENT, "%s", trial__why_no_pmu(q->machine));
}

static int ask_lookahead(struct question *q)
{
	int ret;

	q->request.method = METHOD_LOOKAHEAD;
	ret = method__plan(&q->plan, q->machine, &q->request, &q->target, &q->said);
	/* A failed attempt that was got round leaves its message. */
	if (!ret)
		q->said = (struct error){};
	vec__for_each(ret ? &q->plan.reasons : &q->plan.notes, line)
		error__format(&q->said, ret, "%s", ret ? strchr(*line, ':') + 2 : *line);
	return ret;
}

static int ask_timer(struct question *q)
{
	return question__sample(q, METHOD_TIMER, "");
}

static int ask_all_tasks(struct question *q)
{
	q->target.system_wide = true;
	return ask_timer(q);
}

static int ask_kernel(struct question *q)
{
	struct kernel_text text;

	q->request.kernel = true;
	return ask_all_tasks(q) ?: kernel_text__find(&text, q->machine, &q->said);
}

enum asked_of {
	EACH_CORE_PMU,
	PRECISE_PMU,
	NO_PMU,
	ARM_MACHINE,
	MACHINE
};

static const struct {
	const char *feature;
	enum asked_of of;
	int (*ask)(struct question *q);
} questions[] = {
	{ "counting", EACH_CORE_PMU, ask_counting },
	{ "top-down", EACH_CORE_PMU, ask_topdown },
	{ "lbr", EACH_CORE_PMU, ask_branches },
	{ "precise", PRECISE_PMU, ask_precise },
	{ "memory", PRECISE_PMU, ask_memory },
	{ "counting", NO_PMU, ask_pmu },
	{ "lbr", NO_PMU, ask_pmu },
	{ "precise", NO_PMU, ask_pmu },
	{ "memory", NO_PMU, ask_memory },
	{ "spe", ARM_MACHINE, ask_spe },
	{ "lookahead", MACHINE, ask_lookahead },
	{ "timer", MACHINE, ask_timer },
	{ "all tasks", MACHINE, ask_all_tasks },
	{ "kernel", MACHINE, ask_kernel },
};

static bool is_asked_of(enum asked_of of, const struct machine *machine, const struct pmu *pmu)
{
	const char *name = machine__vendor(machine)->precise_pmu;
	const struct pmu *precise = name ? machine__find_pmu(machine, name) : NULL;

	if (!pmu)
		return of == MACHINE || (of == NO_PMU && !machine->nr_core_pmus) ||
		       (of == ARM_MACHINE && machine__vendor(machine)->spe_pmu);
	if (of == PRECISE_PMU && precise)
		return pmu == precise;
	return (of == EACH_CORE_PMU || of == PRECISE_PMU) && pmu->core;
}

static void probe__ask(struct probe *probe, const struct machine *machine, const struct pmu *pmu)
{
	for (size_t i = 0; i < ARRAY_SIZE(questions); i++) {
		struct question q = { .machine = machine, .pmu = pmu };
		struct finding *finding;

		if (!is_asked_of(questions[i].of, machine, pmu))
			continue;
		finding = vec__add(&probe->findings);
		finding->pmu = pmu;
		finding->feature = questions[i].feature;
		finding->works = !questions[i].ask(&q);
		snprintf(finding->detail, sizeof(finding->detail), "%.511s", q.said.msg);
		plan__exit(&q.plan);
	}
}

void probe__run(struct probe *probe, const struct machine *machine)
{
	struct question q = {};

	*probe = (struct probe){};
	vec__for_each(&machine->pmus, pmu)
		if (cpuset__count(&pmu->cpus))
			probe__ask(probe, machine, pmu);
	if (!method__plan(&q.plan, machine, &q.request, &q.target, &q.said))
		probe->best = q.plan.method;
	plan__exit(&q.plan);
	probe__ask(probe, machine, NULL);
}

void probe__exit(struct probe *probe)
{
	vec__exit(&probe->findings);
}
