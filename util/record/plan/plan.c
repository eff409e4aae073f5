// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include "util/record/plan/plan.h"
#include "util/record/events/tracepoint.h"
#include "util/record/events/trial.h"

const char *const method_names[METHOD_MAX] = { "auto",	"lbr", "lookahead", "precise",
					       "timer", "spe", "qemu",	    "event" };

struct plan_event *plan__add(struct plan *plan, const char *name,
			     const struct perf_event_attr *attr, const struct cpuset *cpus)
{
	struct plan_event *event = vec__add(&plan->events);

	event->name = xstrdup(name);
	event->attr = *attr;
	event->attr.size = sizeof(*attr);
	if (cpus)
		event->cpus = *cpus;
	event->leader = plan->events.nr - 1;
	return event;
}

static int plan__describe_tracepoints(struct plan *plan, struct error *err)
{
	VEC(u64) ids = {};
	FILE *fp;
	int ret = 0;

	vec__for_each(&plan->events, event)
		if (event->attr.type == PERF_TYPE_TRACEPOINT && event->attr.sample_period)
			vec__push(&ids, event->attr.config);
	if (!ids.nr)
		return 0;
	fp = xopen_memstream(&plan->tracing_data, &plan->tracing_data_size);
	ret = tracepoint__write_formats(fp, ids.v, ids.nr, err);
	xclose_memstream(fp);
	vec__exit(&ids);
	return ret;
}

int plan__add_events(struct plan *plan, const event_list *list, struct error *err)
{
	vec__for_each(list, event) {
		struct plan_event *added;

		if (event->refused)
			continue;
		added = plan__add(plan, event->name, &event->attr, &event->cpus);
		if (event->member)
			added->leader = added[-1].leader;
		added->all_tasks = event->all_tasks;
		added->is_spe = event->is_spe;
		added->drop_kernel = event->drop_kernel;
		added->drop_user = event->drop_user;
	}
	return plan__describe_tracepoints(plan, err);
}

bool plan__drop_offline(struct plan *plan, bool system_wide)
{
	struct cpuset offline = {};

	vec__for_each(&plan->events, event)
		trial__find_offline(event->attr, event->all_tasks || system_wide, &event->cpus,
				    &offline);
	if (!cpuset__count(&offline))
		return false;
	vec__for_each(&plan->events, event) {
		bool bound = cpuset__count(&event->cpus);

		cpuset__subtract(&event->cpus, &offline);
		event->offline |= bound && !cpuset__count(&event->cpus);
	}
	plan__warn(plan, "CPU %s has gone offline; going on with the others",
		   cpuset__text(&offline).str);
	return true;
}

bool plan__limit_frequency(struct plan *plan, struct perf_event_attr *attr)
{
	if (!machine__limit_frequency(attr))
		return false;
	plan__note(plan,
		   "kernel.perf_event_max_sample_rate has just fallen, so sampling at %llu Hz",
		   (unsigned long long)attr->sample_freq);
	return true;
}

size_t plan__group_size(const struct plan *plan, size_t leader)
{
	size_t end = leader;

	while (end < plan->events.nr && plan->events.v[end].leader == leader)
		end++;
	return end - leader;
}

const struct plan_event *plan__spe(const struct plan *plan)
{
	vec__for_each(&plan->events, event)
		if (event->is_spe)
			return event;
	return NULL;
}

void plan__reset(struct plan *plan)
{
	vec__for_each(&plan->events, event) {
		free(event->name);
		vec__exit(&event->ids);
	}
	vec__exit(&plan->events);
	texts__exit(&plan->warnings);
	texts__exit(&plan->notes);
	free(plan->tracing_data);
	*plan = (struct plan){ .reasons = plan->reasons };
}

void plan__exit(struct plan *plan)
{
	plan__reset(plan);
	texts__exit(&plan->reasons);
}
