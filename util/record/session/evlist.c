// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include "util/record/session/evlist-private.h"

/* How often to look again for threads that appeared while we attached. */
#define MAX_ATTACH_PASSES 16

static void evlist__close_from(struct evlist *evlist, size_t first)
{
	while (evlist->groups.nr > first)
		libperf__delete_group(evlist->groups.v[--evlist->groups.nr].events);
}

static int evlist__add_group(struct evlist *evlist, size_t leader, pid_t tid, bool on_exec)
{
	const struct plan_event *events = &evlist->plan->events.v[leader];
	struct group group = { .leader = leader, .starts_on_exec = on_exec && tid != -1 };
	size_t nr = plan__group_size(evlist->plan, leader);
	struct perf_event_attr *attrs = xcalloc(nr, sizeof(*attrs));
	int ret = 0;

	for (size_t i = 0; i < nr; i++) {
		attrs[i] = events[i].attr;
		attrs[i].inherit = tid != -1;
		attrs[i].disabled = !i;
		attrs[i].enable_on_exec = !i && group.starts_on_exec;
	}
	ret = libperf__new_group(&group.events, attrs, nr, &events->cpus, tid);
	free(attrs);
	if (!ret)
		vec__push(&evlist->groups, group);
	return ret;
}

/*
 * Open the group of the event at *@event, and move that to the event that is refused, if one is.
 * perf_evlist__open() does the same, but does not say which.
 */
static int evlist__open_group(struct evlist *evlist, const struct plan_event **event, pid_t tid,
			      bool on_exec)
{
	int ret = evlist__add_group(evlist, (*event)->leader, tid, on_exec);
	struct perf_evsel *evsel;

	if (ret)
		return ret;
	perf_evlist__for_each_evsel(evlist->groups.v[evlist->groups.nr - 1].events, evsel) {
		ret = perf_evsel__open(evsel, perf_evsel__cpus(evsel), perf_evsel__threads(evsel));
		if (ret)
			break;
		++*event;
	}
	return ret;
}

/* Trials on our own thread have passed, so the cause lies in the target or in a limit. */
static int explain_failure(const struct plan_event *event, pid_t tid, int code, struct error *err)
{
	if (tid == -1)
		error__format(err, code, "cannot open %s for all tasks: %m", event->name);
	else
		error__format(err, code, "cannot open %s on thread %d: %m", event->name, tid);
	if (code == -EMFILE)
		error__append(
			err,
			"; each thread needs one for each CPU, so raise the limit (ulimit -n)");
	else if (code == -EACCES && tid != -1)
		error__append(err,
			      "; it is another user's or set-uid, so run as its user or as root");
	return code;
}

/* Open on @tid the events that follow tasks or, if it is -1, the others. */
static int evlist__open_task(struct evlist *evlist, const struct target *target, pid_t tid,
			     struct error *err)
{
	size_t first = evlist->groups.nr;

	for (size_t i = 0; i < evlist->plan->events.nr; i++) {
		const struct plan_event *event = &evlist->plan->events.v[i];
		int ret;

		if (event->leader != i || event->offline ||
		    (event->all_tasks || target->system_wide) != (tid == -1))
			continue;
		ret = evlist__open_group(evlist, &event, tid, target->workload && !target->delayed);
		if (!ret)
			continue;

		evlist__close_from(evlist, first);
		/* A thread can have only one SPE event, and this one has inherited ours. */
		if (tid != -1 && ret == -EBUSY && evlist->may_double)
			return 0;
		/* The kernel may say any of these of a task that is just exiting. */
		if (tid != -1 && (ret == -ESRCH || ((ret == -EACCES || ret == -ENOENT) &&
						    task__status(tid, "VmSize", 10) < 0)))
			return 0;
		if (tid != -1 && ret == -EACCES && !target__names(target, tid)) {
			plan__warn(
				evlist->plan,
				"process %lld, a descendant, is not recorded: it is another user's or set-uid; run as root to include it",
				task__status(tid, "Tgid", 10));
			return 0;
		}
		return explain_failure(event, tid, ret, err);
	}
	return 0;
}

static int evlist__open_threads(struct evlist *evlist, const struct target *target,
				struct error *err)
{
	struct hashmap seen = {};
	pid_list tids = {};
	size_t known = -1;
	int ret = 0;

	for (int pass = 0; !ret && pass < MAX_ATTACH_PASSES && known != seen.nr; pass++) {
		known = seen.nr;
		tids.nr = 0;
		target__threads(target, &tids);
		for (size_t i = 0; !ret && i < tids.nr; i++) {
			if (hashmap__find(&seen, tids.v[i], 0))
				continue;
			evlist->may_double |= pass > 0;
			hashmap__get(&seen, tids.v[i], 0);
			ret = evlist__open_task(evlist, target, tids.v[i], err);
		}
	}
	hashmap__exit(&seen);
	vec__exit(&tids);
	return ret;
}

/* libperf reads ids only for events that it maps itself. */
static int evlist__read_ids(struct evlist *evlist, const struct group *group, struct error *err)
{
	size_t index = group->leader;
	struct perf_evsel *evsel;

	perf_evlist__for_each_evsel(group->events, evsel) {
		struct plan_event *event = &evlist->plan->events.v[index];

		event->attr = *perf_evsel__attr(evsel);
		for (int i = 0; i < evsel__nr_cpus(evsel); i++) {
			int fd = libperf__event_fd(evsel, i);
			u64 id;

			if (fcntl(fd, F_SETFD, FD_CLOEXEC) || ioctl(fd, PERF_EVENT_IOC_ID, &id))
				return error__errno(err, "cannot read the id of %s: %m",
						    event->name);
			vec__push(&event->ids, id);
			hashmap__add(&evlist->event_of_id, id, 0, index);
		}
		index++;
	}
	return 0;
}

/* Adapt @plan to what has changed since its trials and may be behind @code. False if nothing has. */
static bool catch_up(struct plan *plan, const struct target *target, int code)
{
	bool changed = false;

	if (code == -ENODEV || code == -ENOENT)
		return plan__drop_offline(plan, target->system_wide);
	vec__for_each(&plan->events, event)
		changed |= code == -EINVAL && plan__limit_frequency(plan, &event->attr);
	return changed;
}

int evlist__open(struct evlist **out, struct plan *plan, const struct target *target,
		 struct error *err)
{
	struct evlist *evlist = xcalloc(1, sizeof(*evlist));
	struct rlimit files;
	int ret;

	evlist->plan = plan;
	/* A workload has been forked by now, and keeps the user's limit. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}

	do {
		evlist__close_from(evlist, 0);
		ret = evlist__open_task(evlist, target, -1, err) ?:
			      evlist__open_threads(evlist, target, err);
	} while (catch_up(plan, target, ret));
	if (!ret && !evlist->groups.nr)
		ret = error__set(err, -ESRCH,
				 "the tasks to measure have exited, or are the kernel's");
	vec__for_each(&plan->events, event)
		event->ids.nr = 0;
	vec__for_each(&evlist->groups, group)
		ret = ret ?: evlist__read_ids(evlist, group, err);
	if (ret) {
		evlist__delete(evlist);
		return ret;
	}
	if (target->workload && target->delayed) {
		evlist->delayed = target->delayed;
		evlist->next_delayed = target->delayed->first;
		target->delayed->first = evlist;
	}
	*out = evlist;
	return 0;
}

void evlist__delete(struct evlist *evlist)
{
	if (!evlist)
		return;
	if (evlist->delayed) {
		struct evlist **link = &evlist->delayed->first;

		while (*link != evlist)
			link = &(*link)->next_delayed;
		*link = evlist->next_delayed;
	}
	evlist__close_from(evlist, 0);
	evlist__munmap(evlist);
	vec__exit(&evlist->groups);
	hashmap__exit(&evlist->event_of_id);
	free(evlist);
}

void evlist__enable(struct evlist *evlist)
{
	vec__for_each(&evlist->groups, group)
		if (!group->starts_on_exec)
			perf_evlist__enable(group->events);
}

void delayed_start__enable(struct delayed_start *delayed)
{
	for (struct evlist *evlist = delayed->first; evlist; evlist = evlist->next_delayed)
		evlist__enable(evlist);
}

void evlist__resume(struct evlist *evlist)
{
	vec__for_each(&evlist->groups, group)
		perf_evlist__enable(group->events);
}

void evlist__disable(struct evlist *evlist)
{
	vec__for_each(&evlist->groups, group)
		perf_evlist__disable(group->events);
}

static void add_counts(struct perf_evsel *evsel, struct event_count *count)
{
	struct perf_counts_values values;

	for (int i = 0; i < evsel__nr_cpus(evsel); i++) {
		if (perf_evsel__read(evsel, i, 0, &values))
			continue;
		count->value += values.val;
		count->enabled += values.ena;
		count->running += values.run;
		count->lost += values.lost;
	}
}

struct event_count evlist__count(const struct evlist *evlist, size_t index)
{
	struct event_count count = {};
	struct perf_evsel *evsel;

	vec__for_each(&evlist->groups, group) {
		size_t event = group->leader;

		perf_evlist__for_each_evsel(group->events, evsel)
			if (event++ == index)
				add_counts(evsel, &count);
	}
	return count;
}

u64 evlist__lost(const struct evlist *evlist)
{
	u64 lost = 0;

	/* Linux 7.3 counts a few of the timer's samples as lost though the rings have room. */
	for (size_t i = 0; evlist->was_full && i < evlist->plan->events.nr; i++)
		lost += evlist__count(evlist, i).lost;
	return lost;
}

int evlist__event_of(const struct evlist *evlist, u64 id)
{
	const struct hashmap_entry *entry = hashmap__find(&evlist->event_of_id, id, 0);

	return entry ? (int)entry->val : -1;
}
