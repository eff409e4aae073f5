// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "arch/code.h"
#include "util/convert/samples/event-choice.h"

#define BRANCH_FILTERS                                                                         \
	(PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |                         \
	 PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP | \
	 PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_IN_TX)

enum event_content event__promises(const struct perf_event_attr *attr)
{
	u64 type = attr->branch_sample_type;

	if (!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK))
		return EVENT_ADDRESSES;
	if ((type & PERF_SAMPLE_BRANCH_CALL_STACK) ||
	    ((type & BRANCH_FILTERS) && !(type & PERF_SAMPLE_BRANCH_ANY)))
		return EVENT_SOME_BRANCHES;
	/* No kernel gives a software event a branch stack. */
	return attr->type == PERF_TYPE_SOFTWARE ? EVENT_LOOKAHEAD : EVENT_BRANCHES;
}

enum event_content event__gives(const struct recorded_event *event)
{
	if (!event->branches)
		return EVENT_ADDRESSES;
	return event->is_spe ? EVENT_SINGLE_BRANCHES : event__promises(&event->attr);
}

bool event__is_lookahead_timer(const struct datafile *rec, const struct recorded_event *event)
{
	return event > rec->events.v && event__promises(&event[-1].attr) == EVENT_LOOKAHEAD &&
	       event__promises(&event->attr) == EVENT_LOOKAHEAD && !event->branches;
}

bool event__is_lookahead_rates(const struct datafile *rec, const struct recorded_event *event)
{
	return event > rec->events.v && event->attr.type == PERF_TYPE_BREAKPOINT &&
	       event__is_lookahead_timer(rec, event - 1);
}

static const struct arch_code_ops *code_ops(const struct datafile *rec)
{
	return (rec->arch ? arch__by_name(rec->arch) : arch__host())->code;
}

bool event__follows_execution(const struct datafile *rec, const struct recorded_event *event)
{
	const struct arch_code_ops *ops = code_ops(rec);
	const struct perf_event_attr *attr = &event->attr;
	u64 config = attr->config & PERF_HW_EVENT_MASK;

	if (event->is_spe)
		return !event->is_selective;
	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		return config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_INSTRUCTIONS ||
		       config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS ||
		       config == PERF_COUNT_HW_BUS_CYCLES || config == PERF_COUNT_HW_REF_CPU_CYCLES;
	case PERF_TYPE_SOFTWARE:
		return config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK;
	case PERF_TYPE_TRACEPOINT:
	case PERF_TYPE_HW_CACHE:
	case PERF_TYPE_BREAKPOINT:
		return false;
	default:
		if (attr->sample_type & PERF_SAMPLE_DATA_SRC)
			return false;
		/* Where the encodings are not known, trust whoever chose the event. */
		return !ops || !ops->follows_execution ||
		       ops->follows_execution(attr->config, rec->cpu);
	}
}

/* Whether @a makes a better profile than @b, which may be NULL. */
static bool is_better(const struct datafile *rec, const struct recorded_event *a,
		      const struct recorded_event *b)
{
	if (!b)
		return true;
	if (event__follows_execution(rec, a) != event__follows_execution(rec, b))
		return event__follows_execution(rec, a);
	if (event__gives(a) != event__gives(b))
		return event__gives(a) > event__gives(b);
	return a->samples > b->samples;
}

/* The type of the hardware PMU that counts the event, or 0. */
static u32 pmu_of(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		return attr->config >> PERF_PMU_TYPE_SHIFT ?: PERF_TYPE_RAW;
	return attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX ? attr->type : 0;
}

static const char *without_pmu(const char *name)
{
	const char *slash = strchr(name, '/');

	return slash ? slash + 1 : name;
}

/* "cycles" names "cycles:pp" and "cpu_core/cycles/u" too. */
static bool is_named(const struct recorded_event *event, const char *name)
{
	const char *spellings[] = { event->name, without_pmu(event->name) };
	size_t length = strlen(name);

	for (int i = 0; i < 2; i++)
		if (!strncmp(spellings[i], name, length) && strchr(":/,", spellings[i][length]))
			return true;
	return false;
}

/* The event on @pmu that does what @best does, or NULL. Core types may encode it differently. */
static const struct recorded_event *counterpart(const struct datafile *rec,
						const struct recorded_event *best, u32 pmu)
{
	const struct recorded_event *found = NULL;

	vec__for_each(&rec->events, event) {
		if (!event->samples || pmu_of(&event->attr) != pmu ||
		    event__gives(event) != event__gives(best) ||
		    event__follows_execution(rec, event) != event__follows_execution(rec, best))
			continue;
		if (!strcmp(without_pmu(event->name), without_pmu(best->name)))
			return event;
		if (is_better(rec, event, found))
			found = event;
	}
	return found;
}

void event__choose(const struct datafile *rec, const char *name, bool *chosen)
{
	const struct recorded_event *best = NULL;
	bool exact = false;

	vec__for_each(&rec->events, event) {
		exact |= name && !strcmp(event->name, name);
		if (event->samples && is_better(rec, event, best))
			best = event;
	}
	for (size_t i = 0; i < rec->events.nr; i++) {
		const struct recorded_event *event = &rec->events.v[i];
		u32 pmu = pmu_of(&event->attr);

		if (name)
			chosen[i] = exact ? !strcmp(event->name, name) : is_named(event, name);
		else if (best && event->samples && pmu && pmu_of(&best->attr) &&
			 pmu != pmu_of(&best->attr))
			chosen[i] = event == counterpart(rec, best, pmu);
		else
			chosen[i] = event == best ||
				    (event__is_lookahead_timer(rec, event) && event - 1 == best);
	}
}

const char *event__misattributes(const struct datafile *rec, const struct recorded_event *event)
{
	const struct arch_code_ops *ops = code_ops(rec);
	const struct perf_event_attr *attr = &event->attr;

	/* A task's own events are drained when it stops running; perf marks the others so. */
	if (attr->enable_on_exec && !(attr->sample_type & PERF_SAMPLE_CPU))
		return NULL;
	return ops && ops->batching ? ops->batching(attr, rec->cpu) : NULL;
}
