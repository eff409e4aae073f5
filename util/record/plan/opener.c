// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/record/events/vendor.h"
#include "util/record/plan/opener.h"
#include "util/record/events/trial.h"

/* What older kernels lack, and what stands in for it. */
static const struct attr_feature {
	const char *name;
	u64 sample_type, substitute, read_format;
	bool build_id;
	bool asked; /* only an option turns it on */
} attr_features[] = {
	{ "count lost samples", .read_format = PERF_FORMAT_LOST },
	{ "put build ids in mapping records", .build_id = true },
	{ "split a sample's weight", PERF_SAMPLE_WEIGHT_STRUCT, .substitute = PERF_SAMPLE_WEIGHT },
	{ "record data page sizes", PERF_SAMPLE_DATA_PAGE_SIZE, .asked = true },
};

/* One event on its way down. */
struct descent {
	const struct opener *opener;
	struct event event;
	/* What was given up, told only if the event opens in the end. */
	VEC(struct step {
		bool loss;
		char text[2 * EVENT_NAME_MAX];
	}) steps;
};

static void event__set_why(struct event *event, const char *why)
{
	snprintf(event->why, sizeof(event->why), "%.*s", (int)sizeof(event->why) - 1, why);
}

static __printf(3, 4) bool descent__step(struct descent *descent, bool loss, const char *fmt, ...)
{
	struct step *step = vec__add(&descent->steps);
	va_list args;

	step->loss = loss;
	va_start(args, fmt);
	vsnprintf(step->text, sizeof(step->text), fmt, args);
	va_end(args);
	return true;
}

/* EINVAL names no culprit, so each feature is tried by itself on a software event. */
static bool drop_new_feature(struct descent *descent)
{
	struct perf_event_attr *attr = &descent->event.attr;

	for (size_t i = 0; i < ARRAY_SIZE(attr_features); i++) {
		const struct attr_feature *feature = &attr_features[i];
		struct perf_event_attr alone = {
			.sample_type = attr->sample_type & feature->sample_type,
			.read_format = attr->read_format & feature->read_format,
			.build_id = attr->build_id && feature->build_id,
		};

		if ((!alone.sample_type && !alone.read_format && !alone.build_id) ||
		    trial__takes(alone))
			continue;
		attr->sample_type = (attr->sample_type & ~alone.sample_type) | feature->substitute;
		attr->read_format &= ~alone.read_format;
		attr->build_id &= !alone.build_id;
		return descent__step(descent, feature->asked, "this kernel cannot %s",
				     feature->name);
	}
	return false;
}

static bool lower_precision(struct descent *descent, const char *why)
{
	struct event *event = &descent->event;

	if (event->attr.precise_ip <= descent->opener->least_precision)
		return false;
	event->attr.precise_ip--;
	event__set_why(event, why);
	return true;
}

static bool open_for_all_tasks(struct descent *descent)
{
	struct event *event = &descent->event;

	if (!event->may_need_all_tasks || event->all_tasks)
		return false;
	event->all_tasks = true;
	return descent__step(
		descent, false,
		"this kernel cannot tie %s to a task, so it samples every CPU and only the target's samples are kept",
		event->pmu->name);
}

/* Apple's PMUs cannot count in a guest, and nor can x86's while one is lent to a guest. */
static bool exclude_guest(struct descent *descent)
{
	struct event tried = descent->event;
	int fd;

	if (!tried.pmu || tried.attr.exclude_guest || tried.attr.exclude_host)
		return false;
	tried.attr.exclude_guest = 1;
	fd = trial__open(&tried, -1);
	if (fd == -EOPNOTSUPP || fd == -EINVAL)
		return false;
	if (fd >= 0)
		close(fd);
	descent->event = tried;
	return descent__step(descent, false, "leaving out guests, in which %s cannot count",
			     tried.pmu->name);
}

/* A generic event cannot name one of Arm's PMUs before Linux 6.6. */
static bool use_own_encoding(struct descent *descent)
{
	const struct pmu_vendor *vendor = machine__vendor(descent->opener->machine);
	struct event *event = &descent->event;

	return event->pmu && event->attr.type != event->pmu->type &&
	       machine__is_hybrid(descent->opener->machine) && vendor->encode &&
	       vendor->encode(event) &&
	       descent__step(descent, false,
			     "this kernel takes no generic event for %s, so its own are used",
			     event->pmu->name);
}

static bool drop_tracepoint_data(struct descent *descent, const char *why)
{
	struct perf_event_attr *attr = &descent->event.attr;

	if (!(attr->sample_type & PERF_SAMPLE_RAW))
		return false;
	attr->sample_type &= ~PERF_SAMPLE_RAW;
	return descent__step(descent, true, "leaving out the tracepoints' fields: %s", why);
}

static bool exclude_kernel(struct descent *descent, const char *why)
{
	struct event *event = &descent->event;
	struct perf_event_attr *attr = &event->attr;

	if (attr->exclude_kernel || attr->exclude_user || event->cannot_exclude)
		return false;
	attr->exclude_kernel = attr->exclude_hv = 1;
	attr->exclude_callchain_kernel = !!(attr->sample_type & PERF_SAMPLE_CALLCHAIN);
	attr->branch_sample_type &= ~(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV);
	if (!event->has_levels && !attr->sample_type)
		event__mark(event, "u");
	return descent__step(descent, descent->opener->wants_kernel || event->has_levels,
			     "leaving out the kernel: %s", why);
}

/* Give up one thing that may be behind @code. False if nothing is left. */
static bool step_down(struct descent *descent, int code, const char *why)
{
	if (code == -EACCES || code == -EPERM)
		return drop_tracepoint_data(descent, why) || exclude_kernel(descent, why);
	if (code == -EINVAL && plan__limit_frequency(descent->opener->plan, &descent->event.attr))
		return true;
	if (code == -EINVAL && (drop_new_feature(descent) || open_for_all_tasks(descent)))
		return true;
	if ((code == -EOPNOTSUPP && exclude_guest(descent)) ||
	    (code == -ENOENT && use_own_encoding(descent)))
		return true;
	return (code == -EINVAL || code == -EOPNOTSUPP || code == -ENOENT) &&
	       lower_precision(descent, why);
}

static int opener__tell(const struct opener *opener, bool loss, const char *text, struct error *err)
{
	if (loss && opener->strict)
		return error__set(err, -EOPNOTSUPP, "--strict rules out this: %s", text);
	if (loss)
		plan__warn(opener->plan, "%s", text);
	else
		plan__reason(opener->plan, "%s", text);
	return 0;
}

void event__refuse(struct event *event, int code, const char *why)
{
	event->refused = code;
	event__set_why(event, why);
}

/* A PMU may open an event that the CPU lacks. Some CPUs list too few, so a trial has the last word. */
static bool is_unimplemented(const struct event *event, const struct machine *machine)
{
	const struct pmu_vendor *vendor = machine__vendor(machine);

	return vendor->is_unlisted && vendor->is_unlisted(event) &&
	       trial__sample(event) == TRIAL_SILENT;
}

/* Set *@fd to a descriptor for @event in the form that opens, or to -1 with @event refused. */
static int opener__descend(const struct opener *opener, struct event *event, int group_fd, int *fd,
			   struct error *err)
{
	struct descent descent = { .opener = opener, .event = *event };
	struct error why = {};
	int ret = 0;

	descent.event.refused = 0;
	while ((*fd = trial__open(&descent.event, group_fd)) < 0) {
		/* PMUs outside the cores cannot leave the kernel out, so the denial stays the cause. */
		if (why.code != -EACCES || *fd != -EINVAL || !event->pmu || event->pmu->core ||
		    event->may_need_all_tasks)
			trial__explain(&descent.event, opener->machine, *fd, &why);
		if (!step_down(&descent, *fd, why.msg)) {
			event__refuse(event, why.code, why.msg);
			vec__exit(&descent.steps);
			*fd = -1;
			return 0;
		}
	}
	if (is_unimplemented(&descent.event, opener->machine)) {
		event__refuse(event, -ENOENT, "this CPU has no such event");
		vec__exit(&descent.steps);
		close(*fd);
		*fd = -1;
		return 0;
	}
	if (descent.event.attr.precise_ip < event->attr.precise_ip)
		descent__step(&descent, event->typed && !event->best_precision,
			      "%s has precision %d, not %d: %s", event->name,
			      descent.event.attr.precise_ip, event->attr.precise_ip,
			      descent.event.why);
	*event = descent.event;
	vec__for_each(&descent.steps, step)
		ret = ret ?: opener__tell(opener, step->loss, step->text, err);
	vec__exit(&descent.steps);
	return ret;
}

int opener__settle_alone(const struct opener *opener, struct event *event, struct error *err)
{
	int fd, ret = opener__descend(opener, event, -1, &fd, err);

	event->member = false;
	if (fd >= 0)
		close(fd);
	return ret;
}

/* Open the @nr events of @group together, stopping at a refused leader. */
static int opener__try_group(const struct opener *opener, struct event *group, size_t nr,
			     struct error *err)
{
	int ret = 0, *fds = xcalloc(nr, sizeof(*fds));
	size_t tried = 0;

	for (; !ret && tried < nr && !group->refused; tried++)
		ret = opener__descend(opener, &group[tried], tried ? fds[0] : -1, &fds[tried], err);
	while (tried--)
		if (fds[tried] >= 0)
			close(fds[tried]);
	free(fds);
	return ret;
}

static int opener__fail_group(const struct opener *opener, struct event *lost, bool leads,
			      struct error *err)
{
	struct event alone = *lost;

	if (!leads && !opener__settle_alone(opener, &alone, NULL) && !alone.refused)
		event__refuse(lost, lost->refused,
			      "it opens alone, but a group must fit the counters of one PMU");
	return error__set(
		err, -ECANCELED,
		"cannot open %s, %s of its group: %s; with --force, the rest go on without it",
		lost->name, leads ? "the leader" : "a member", lost->why);
}

/* Append to @out what stays of @group, and then its strays, each by itself. */
static int opener__settle_group(const struct opener *opener, struct event *group, size_t nr,
				event_list *out, struct error *err)
{
	bool tolerant = nr == 1 || !group->typed || opener->force || group->weak;
	int ret = opener__try_group(opener, group, nr, err);

	if (!ret)
		vec__reserve(out, nr);
	for (size_t i = 0; !ret && i < nr; i++) {
		if (group[i].refused && !tolerant)
			return opener__fail_group(opener, &group[i], !i, err);
		if (!i || (!group->refused && !group[i].refused))
			out->v[out->nr++] = group[i];
	}
	for (size_t i = 1; !ret && i < nr; i++) {
		if (!group->refused && !group[i].refused)
			continue;
		ret = opener__settle_alone(opener, &group[i], err);
		/* One cause, and so one line, for all that went down with their leader. */
		if (group[i].refused && group->refused)
			event__refuse(&group[i], group->refused, group->why);
		if (!ret && !group[i].refused && !group->refused)
			texts__add_once(group->typed && !group->weak ? &opener->plan->warnings :
								       &opener->plan->reasons,
					"%s does not fit its group, so it goes on alone",
					group[i].name);
		out->v[out->nr++] = group[i];
	}
	return ret;
}

/* The kernel lets events share a group or a ring only if they share a clock. */
static void event_list__share_clock(event_list *list)
{
	struct perf_event_attr clock = {};

	vec__for_each(list, event)
		if (event->attr.use_clockid)
			clock = event->attr;
	vec__for_each(list, event) {
		event->attr.use_clockid = clock.use_clockid;
		event->attr.clockid = clock.clockid;
	}
}

int opener__settle(const struct opener *opener, event_list *list, struct error *err)
{
	event_list settled = {};
	int ret = 0;

	event_list__share_clock(list);
	for (size_t first = 0, nr; !ret && first < list->nr; first += nr) {
		nr = event_list__group_size(list, first);
		ret = opener__settle_group(opener, &list->v[first], nr, &settled, err);
	}
	vec__exit(list);
	*list = settled;
	return ret;
}

static bool have_same_cause(const struct event *a, const struct event *b)
{
	return a->refused && b->refused && !strcmp(a->why, b->why);
}

int opener__report(const struct opener *opener, const event_list *list, struct error *err)
{
	vec__for_each(list, event) {
		const struct event *first = list->v;
		struct error line = {};
		size_t nr = 0;

		while (first < event && !have_same_cause(first, event))
			first++;
		if (!event->refused || first != event)
			continue;
		vec__for_each(list, other)
			if (have_same_cause(event, other) && nr++ < 8)
				error__append(&line, "%s%.100s", nr > 1 ? ", " : "", other->name);
		error__append(&line, "%s: %s", nr > 8 ? " and others" : "", event->why);
		if (opener->strict)
			return error__set(err, event->refused, "cannot use %s", line.msg);
		plan__warn(opener->plan, "going on without %s", line.msg);
	}
	return 0;
}

void event_list__restrict(event_list *list, const struct cpuset *cpus)
{
	size_t kept = 0;

	for (size_t first = 0, nr; first < list->nr; first += nr) {
		struct event *group = &list->v[first];
		const struct pmu *pmu = NULL;
		struct cpuset shared = *cpus;

		nr = event_list__group_size(list, first);
		/* The first hardware event decides. One of another PMU will be refused as a member. */
		for (size_t i = 0; !pmu && i < nr; i++)
			pmu = group[i].pmu;
		if (pmu)
			cpuset__and(&shared, &pmu->cpus);
		for (size_t i = 0; cpuset__count(&shared) && i < nr; i++) {
			cpuset__and(&group[i].cpus,
				    !group[i].pmu || group[i].pmu == pmu ? &shared : cpus);
			if (cpuset__count(&group[i].cpus))
				list->v[kept++] = group[i];
		}
	}
	list->nr = kept;
}

int event_list__check_any(const event_list *list, struct error *err)
{
	vec__for_each(list, event)
		if (!event->refused)
			return 0;
	if (!list->nr)
		return error__set(err, -ENODEV, "its PMU has none of the chosen CPUs");
	return error__set(err, list->v->refused, "%s", list->v->why);
}
