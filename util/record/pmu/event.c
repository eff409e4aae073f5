// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <strings.h>
#include <linux/kernel.h>
#include "util/record/pmu/event.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

/* Spellings are separated by '|'. */
static const struct generic_event {
	const char *names;
	u32 type;
	u64 config;
} generic_events[] = {
	{ "cycles|cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "branches|branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend|idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend|idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK) },
	{ "task-clock", SOFTWARE(TASK_CLOCK) },
	{ "page-faults|faults", SOFTWARE(PAGE_FAULTS) },
	{ "context-switches|cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations|migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS) },
	{ "dummy", SOFTWARE(DUMMY) },
	{ "cgroup-switches", SOFTWARE(CGROUP_SWITCHES) },
};

/* A cache event is spelled CACHE[-OPERATION][-RESULT]. */
static const char *const caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = "L1-dcache|l1d",
	[PERF_COUNT_HW_CACHE_L1I] = "L1-icache|l1i",
	[PERF_COUNT_HW_CACHE_LL] = "LLC",
	[PERF_COUNT_HW_CACHE_DTLB] = "dTLB",
	[PERF_COUNT_HW_CACHE_ITLB] = "iTLB",
	[PERF_COUNT_HW_CACHE_BPU] = "branch",
	[PERF_COUNT_HW_CACHE_NODE] = "node",
	NULL,
};

static const char *const cache_operations[] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = "load|loads|read",
	[PERF_COUNT_HW_CACHE_OP_WRITE] = "store|stores|write",
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = "prefetch|prefetches",
	NULL,
};

static const char *const cache_results[] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = "refs|access",
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = "misses|miss",
	NULL,
};

/* What follows in @text, if it starts with one of @names as whole words; else NULL. */
static const char *skip_name(const char *text, const char *names)
{
	for (const char *name = names; *name; name += *name == '|') {
		size_t len = strcspn(name, "|");

		if (!strncasecmp(text, name, len) && (!text[len] || text[len] == '-'))
			return text + len;
		name += len;
	}
	return NULL;
}

/* Step past one of @choices and return its index, or 0, each list's default. */
static u64 take_choice(const char **pos, const char *const *choices)
{
	for (u64 i = 0; choices[i]; i++) {
		const char *rest = skip_name(*pos, choices[i]);

		if (rest) {
			*pos = rest + (*rest && rest[1]);
			return i;
		}
	}
	return 0;
}

static bool event__set_cache(struct event *event, const char *name)
{
	const char *pos = name;
	u64 config = take_choice(&pos, caches);

	if (pos == name)
		return false;
	config |= take_choice(&pos, cache_operations) << 8;
	config |= take_choice(&pos, cache_results) << 16;
	if (*pos)
		return false;
	event->attr.type = PERF_TYPE_HW_CACHE;
	event->attr.config = config;
	return true;
}

bool event__set_generic(struct event *event, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		const char *rest = skip_name(name, generic_events[i].names);

		if (rest && !*rest) {
			event->attr.type = generic_events[i].type;
			event->attr.config = generic_events[i].config;
			return true;
		}
	}
	return event__set_cache(event, name);
}

void event__bind(struct event *event, const struct machine *machine, const struct pmu *pmu)
{
	event->pmu = pmu;
	event->cpus = pmu->cpus;
	if (event->attr.type != PERF_TYPE_HARDWARE && event->attr.type != PERF_TYPE_HW_CACHE)
		event->attr.type = pmu->type;
	/* Kernels that know no hybrid CPU refuse these bits. */
	else if (machine__is_hybrid(machine))
		event->attr.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
}

void event__mark(struct event *event, const char *modifiers)
{
	size_t len = strlen(event->name);

	if (!event->joiner || !*modifiers)
		return;
	snprintf(event->name + len, sizeof(event->name) - len, "%s%s", event->joiner, modifiers);
	event->joiner = "";
}

bool event__is_for_cores(const struct event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE ||
	       event->attr.type == PERF_TYPE_RAW;
}

bool event__is_generic(const struct event *event, enum perf_hw_id id)
{
	return event->attr.type == PERF_TYPE_HARDWARE &&
	       (event->attr.config & PERF_HW_EVENT_MASK) == id;
}

bool event__is_clock(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

size_t event_list__group_size(const event_list *list, size_t first)
{
	size_t end = first + 1;

	while (end < list->nr && list->v[end].member)
		end++;
	return end - first;
}
