// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <strings.h>
#include <linux/kernel.h>
#include "util/record/events/parse.h"
#include "util/record/events/vendor.h"
#include "util/record/plan/sampling.h"
#include "util/record/plan/spe.h"

#define DEFAULT_FREQ 4000
/* Prime, so that it beats against the scheduler's tick and the program's own timers. */
#define TIMER_FREQ 9973
/* For a recorder that takes no frequency: about as many taken branches as run in a second. */
#define BRANCHES_PER_SECOND 800000000
#define DEFAULT_STACK_SIZE 8192
#define MAX_STACK_SIZE 65528

#define BRANCH(name) PERF_SAMPLE_BRANCH_##name
/* These choose no branches. */
#define BRANCH_DETAILS                                                                \
	(BRANCH(PLM_ALL) | BRANCH(NO_FLAGS) | BRANCH(NO_CYCLES) | BRANCH(TYPE_SAVE) | \
	 BRANCH(PRIV_SAVE))

static const struct {
	const char *name;
	u64 type;
} branch_filters[] = {
	{ "any", BRANCH(ANY) },
	{ "any_call", BRANCH(ANY_CALL) },
	{ "any_ret", BRANCH(ANY_RETURN) },
	{ "call", BRANCH(CALL) },
	{ "ind_call", BRANCH(IND_CALL) },
	{ "ind_jmp", BRANCH(IND_JUMP) },
	{ "cond", BRANCH(COND) },
	{ "stack", BRANCH(CALL_STACK) },
	{ "in_tx", BRANCH(IN_TX) },
	{ "no_tx", BRANCH(NO_TX) },
	{ "abort_tx", BRANCH(ABORT_TX) },
	{ "u", BRANCH(USER) },
	{ "k", BRANCH(KERNEL) },
	{ "hv", BRANCH(HV) },
	{ "no_flags", BRANCH(NO_FLAGS) },
	{ "no_cycles", BRANCH(NO_CYCLES) },
	{ "save_type", BRANCH(TYPE_SAVE) },
	{ "priv", BRANCH(PRIV_SAVE) },
};

static bool is_word(const char *text, size_t len, const char *word)
{
	return strlen(word) == len && !strncasecmp(text, word, len);
}

static int parse_branch_filter(const char *text, u64 *type, struct error *err)
{
	for (const char *pos = text; *(pos += strspn(pos, ", "));) {
		size_t i = 0, len = strcspn(pos, ", ");

		while (i < ARRAY_SIZE(branch_filters) && !is_word(pos, len, branch_filters[i].name))
			i++;
		if (i == ARRAY_SIZE(branch_filters)) {
			error__format(err, -EINVAL, "-j: unknown filter '%.*s'; there are",
				      (int)len, pos);
			for (i = 0; i < ARRAY_SIZE(branch_filters); i++)
				error__append(err, "%s %s", i ? "," : "", branch_filters[i].name);
			return -EINVAL;
		}
		*type |= branch_filters[i].type;
		pos += len;
	}
	if (!(*type & ~BRANCH_DETAILS))
		*type |= BRANCH(ANY);
	return 0;
}

static int sampling__parse_call_graph(struct sampling *sampling, const char *text,
				      struct error *err)
{
	const struct arch_pmu_ops *arch = sampling->machine->arch->pmu;
	size_t len = strcspn(text, ",");
	char *end = "";
	unsigned long size = text[len] ? strtoul(text + len + 1, &end, 10) : DEFAULT_STACK_SIZE;

	sampling->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (!strcasecmp(text, "fp"))
		return 0;
	if (!strcasecmp(text, "lbr")) {
		sampling->branch_type = sampling->branch_type ?: BRANCH(CALL_STACK);
		return 0;
	}
	if (!is_word(text, len, "dwarf") || !arch || *end || !size || size > MAX_STACK_SIZE)
		return error__set(
			err, -EINVAL,
			"--call-graph '%s': give fp, lbr, or dwarf[,BYTES] with up to %d bytes",
			text, MAX_STACK_SIZE);
	sampling->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	sampling->stack_size = (size + 7) & ~7UL;
	return 0;
}

int sampling__init(struct sampling *sampling, const struct machine *machine,
		   const struct record_request *request, const struct target *target,
		   struct error *err)
{
	int ret = 0;

	*sampling = (struct sampling){
		.machine = machine,
		.request = request,
		.target = target,
		.user = true,
		.kernel = request->kernel,
		.wants_kernel = request->kernel,
		.strict = request->strict,
		.sample_type = target->system_wide || target->cpu_text ? PERF_SAMPLE_CPU : 0,
		.branch_type = request->branch_any ? BRANCH(ANY) : 0,
	};
	if (request->branch_filter)
		ret = parse_branch_filter(request->branch_filter, &sampling->branch_type, err);
	if (!ret && request->call_graph)
		ret = sampling__parse_call_graph(sampling, request->call_graph, err);
	return ret ?: target__cpus(target, &machine->online, &sampling->cpus, err);
}

static void sampling__set_rate(const struct sampling *sampling, struct event *event, u64 period,
			       struct plan *plan)
{
	const struct record_request *request = sampling->request;
	u64 most = sampling->machine->max_sample_rate > 0 ? sampling->machine->max_sample_rate : 1;
	struct perf_event_attr *attr = &event->attr;
	bool asked = attr->sample_period || (request->freq && request->freq != UINT_MAX);

	if (attr->type == PERF_TYPE_TRACEPOINT)
		period = 1;
	if (!attr->sample_period) {
		attr->sample_period = request->freq ? 0 : request->period ?: period;
		attr->freq = !attr->sample_period;
	}
	if (!attr->sample_freq)
		attr->sample_freq = request->freq;
	if (!attr->sample_freq)
		attr->sample_freq = event__is_clock(event) ? TIMER_FREQ : DEFAULT_FREQ;
	if (!attr->freq || attr->sample_freq <= most)
		return;
	attr->sample_freq = most;
	texts__add_once(asked ? &plan->notes : &plan->reasons,
			"sampling at %" PRIu64
			" Hz, the most that kernel.perf_event_max_sample_rate allows",
			most);
}

static bool is_prime(u64 number)
{
	for (u64 divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return number > 1;
}

static void sampling__set_branches(const struct sampling *sampling, struct event *event, u64 type,
				   struct plan *plan)
{
	struct branch_recorder recorder = machine__branch_recorder(sampling->machine, event->pmu);
	struct perf_event_attr *attr = &event->attr;
	u64 freq = attr->sample_freq;

	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = type;
	if (!(type & BRANCH(PLM_ALL)))
		attr->branch_sample_type |= (attr->exclude_user ? 0 : BRANCH(USER)) |
					    (attr->exclude_kernel ? 0 : BRANCH(KERNEL));
	if (!attr->freq || !recorder.needs_period)
		return;
	attr->freq = 0;
	for (attr->sample_period = BRANCHES_PER_SECOND / freq; !is_prime(attr->sample_period);)
		attr->sample_period++;
	plan__note(plan, "%s takes no frequency, so the period is %llu in place of %" PRIu64 " Hz",
		   recorder.name, (unsigned long long)attr->sample_period, freq);
}

void sampling__apply(const struct sampling *sampling, struct event *event, u64 period,
		     u64 branch_type, struct plan *plan)
{
	const struct pmu_vendor *vendor = machine__vendor(sampling->machine);
	struct perf_event_attr *attr = &event->attr;
	bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;

	if (branch_type && sampling->request->branch_period)
		period = sampling->request->branch_period;
	sampling__set_rate(sampling, event, period, plan);
	if (attr->sample_type & PERF_SAMPLE_READ)
		plan__note(plan, "ignoring the modifier S, which would lose threads and children");
	attr->sample_type = PLAN_SAMPLE_TYPE | PERF_SAMPLE_PERIOD | sampling->sample_type |
			    (is_tracepoint ? PERF_SAMPLE_RAW : 0);
	/* Asked for the period, the kernel samples a software event each time, whatever -c says. */
	if (!event->pmu && !event__is_clock(event) && !attr->freq && attr->sample_period > 1)
		attr->sample_type &= ~PERF_SAMPLE_PERIOD;
	attr->read_format = PERF_FORMAT_LOST;
	attr->sample_id_all = 1;
	event->all_tasks = sampling->target->system_wide;
	/* A tracepoint fires in the kernel. */
	if (!event->has_levels && !is_tracepoint) {
		attr->exclude_user = !sampling->user;
		attr->exclude_kernel = !sampling->kernel;
		attr->exclude_hv = 1;
	}
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		attr->exclude_callchain_kernel = attr->exclude_kernel;
	if (sampling->stack_size) {
		attr->sample_regs_user = sampling->machine->arch->pmu->user_regs;
		attr->sample_stack_user = sampling->stack_size;
		attr->exclude_callchain_user = 1;
	}
	if (branch_type)
		sampling__set_branches(sampling, event, branch_type, plan);
	if (event->pmu && event->pmu == machine__spe_pmu(sampling->machine))
		spe__adapt(event, sampling, plan);
	if (vendor->adapt)
		vendor->adapt(event, sampling->machine);
}

struct opener sampling__opener(const struct sampling *sampling, struct plan *plan)
{
	return (struct opener){ .machine = sampling->machine,
				.plan = plan,
				.force = sampling->request->force,
				.strict = sampling->strict,
				.wants_kernel = sampling->wants_kernel };
}

static bool event_list__has_spe(const event_list *list)
{
	vec__for_each(list, event)
		if (event->is_spe && !event->refused)
			return true;
	return false;
}

/*
 * The event that is to report mappings and tasks: the first, if it sees the target everywhere. It
 * cannot be SPE's, which the kernel disables while its buffer is full.
 */
static struct event *sampling__tracker(const struct sampling *sampling, event_list *list,
				       struct error *err)
{
	struct event *event = list->v;

	if (!event->refused && !event->is_spe && event->attr.sample_period &&
	    event_list__group_size(list, 0) == 1 &&
	    event->all_tasks == sampling->target->system_wide &&
	    cpuset__equal(&event->cpus, &sampling->machine->online))
		return event;
	if (event_list__parse(list, sampling->machine, "dummy:u", err))
		return NULL;
	event = &list->v[list->nr - 1];
	event->all_tasks = sampling->target->system_wide;
	event->attr.sample_type = PLAN_SAMPLE_TYPE;
	event->attr.read_format = PERF_FORMAT_LOST;
	event->attr.sample_id_all = 1;
	event->attr.sample_period = 1;
	event->attr.use_clockid = list->v->attr.use_clockid;
	event->attr.clockid = list->v->attr.clockid;
	return event;
}

static int sampling__track(const struct sampling *sampling, event_list *list, struct plan *plan,
			   struct error *err)
{
	struct opener opener = sampling__opener(sampling, plan);
	struct event *event = sampling__tracker(sampling, list, err);
	int ret;

	if (!event)
		return err->code;
	event->attr.mmap = event->attr.mmap2 = 1;
	event->attr.comm = event->attr.comm_exec = event->attr.task = 1;
	event->attr.context_switch = event_list__has_spe(list);
	event->attr.mmap_data = sampling->data_maps;
	/* Readers find a data mapping's file by its inode, which a build id would displace. */
	event->attr.build_id = !sampling->data_maps;
	ret = opener__settle_alone(&opener, event, err);
	return ret ?: event->refused ? error__set(err, event->refused, "%s", event->why) : 0;
}

/* Our own events are named as they would have to be typed. */
static void event__mark_as_opened(struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	event__mark(event, &"ppp"[EVENT_MAX_PRECISE - attr->precise_ip]);
	if (attr->exclude_kernel != attr->exclude_user && !event->has_levels)
		event__mark(event, attr->exclude_kernel ? "u" : "k");
}

/* Readers need the same trailer on the records of all events. */
static void event_list__unify(event_list *list, u64 sample_type)
{
	vec__for_each(list, event)
		if (event->attr.type == PERF_TYPE_TRACEPOINT || event->is_spe)
			sample_type |= PERF_SAMPLE_CPU;
	vec__for_each(list, event)
		event->attr.sample_type |= sample_type & PERF_SAMPLE_CPU;
}

int sampling__finish(const struct sampling *sampling, event_list *list, struct plan *plan,
		     struct error *err)
{
	struct opener opener = sampling__opener(sampling, plan);
	int ret = event_list__check_any(list, err) ?: opener__report(&opener, list, err);

	ret = ret ?: sampling__track(sampling, list, plan, err);
	if (ret)
		return ret;
	event_list__unify(list, sampling->sample_type);
	vec__for_each(list, event) {
		if (event->refused)
			continue;
		if (!event->typed)
			event__mark_as_opened(event);
		if (event->adapted)
			plan__note(plan, "%s %s", event->name, event->adapted);
		if (event->guarded)
			plan__reason(plan, "%s %s", event->name, event->guarded);
		/* From here on it means more than the target. */
		event->all_tasks &= !sampling->target->system_wide;
	}
	return plan__add_events(plan, list, err);
}
