// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include "util/plan/plan.h"

const char *const method_names[METHOD_MAX] = { "auto", "lbr", "lookahead", "precise", "timer" };

struct plan_event *plan__add(struct plan *plan, const char *name,
			     const struct perf_event_attr *attr, const struct cpuset *cpus)
{
	char *copy = strdup(name);
	struct plan_event *event = copy ? vec__add(&plan->events) : NULL;

	if (!event) {
		free(copy);
		return NULL;
	}
	event->name = copy;
	event->attr = *attr;
	event->attr.size = sizeof(*attr);
	if (cpus)
		event->cpus = *cpus;
	event->leader = plan->events.nr - 1;
	return event;
}

int plan__note(struct plan *plan, const char *fmt, ...)
{
	va_list args;
	char *note;
	int len;

	if (vec__reserve(&plan->notes, 1))
		return -ENOMEM;
	va_start(args, fmt);
	len = vasprintf(&note, fmt, args);
	va_end(args);
	if (len < 0)
		return -ENOMEM;
	plan->notes.v[plan->notes.nr++] = note;
	return 0;
}

void plan__exit(struct plan *plan)
{
	vec__for_each(&plan->events, event) {
		free(event->name);
		vec__exit(&event->ids);
	}
	vec__for_each(&plan->notes, note)
		free(*note);
	vec__exit(&plan->events);
	vec__exit(&plan->notes);
	free(plan->tracing_data);
	*plan = (struct plan){};
}
