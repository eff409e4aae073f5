// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <linux/kernel.h>
#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/record/session/evlist.h"
#include "util/record/session/recorder.h"
#include "util/record/session/synth.h"

#define TICK_MS 100
/* After an ending signal, how long the workload's last words may hold up ours. */
#define LAST_WORDS_MS 1000

int recorder__init(struct recorder *recorder, const char **command, int *status, struct error *err)
{
	struct target *target = &recorder->target;
	int ret;

	recorder->signals.fd = -1;
	ret = target__parse(target, err) ?: signals__init(&recorder->signals, err);
	if (!ret && recorder->switch_output.enabled)
		signals__watch_switch(&recorder->signals);
	ret = ret ?: signals__fork_front(&recorder->signals, status, err);
	if (ret)
		return ret;

	clock__follow_kernel();
	if (*command) {
		ret = workload__prepare(&recorder->workload, command, &recorder->env,
					&recorder->signals, err);
		if (!target->system_wide && !target__attaches(target)) {
			target->workload = recorder->workload.pid;
			target->command = *command;
		}
	}
	target->delayed = recorder->delay ? &recorder->delayed : NULL;
	/* With autogroup, a session has its own share of the CPU however many threads are busy. */
	setsid();
	return ret ?: machine__init(&recorder->machine, arch__host(), err);
}

void recorder__exit(struct recorder *recorder)
{
	messages__exit(&recorder->messages);
	workload__cancel(&recorder->workload);
	if (recorder->rec_ready)
		recording__exit(&recorder->rec);
	machine__exit(&recorder->machine);
	signals__exit(&recorder->signals);
	vec__exit(&recorder->cmdline);
	texts__exit(&recorder->env);
	free(recorder->last_part);
	target__exit(&recorder->target);
}

static int recorder__describe_kernel(struct recorder *recorder, struct error *err)
{
	bool sampled = false, needed = recorder->needs_kernel;
	int ret;

	vec__for_each(&recorder->rec.plan->events, event) {
		if (event->attr.sample_period && !event->attr.exclude_kernel &&
		    !event->drop_kernel) {
			sampled = true;
			needed |= event->attr.exclude_user;
		}
	}
	ret = sampled ? synth__kernel(&recorder->rec, err) : 0;
	if (ret && !needed) {
		pr_debug("%s", err->msg);
		return 0;
	}
	return ret;
}

static void recorder__describe_tasks(struct recorder *recorder)
{
	const struct target *target = &recorder->target;
	pid_list pids = {};

	/* Until its exec, a workload runs our own code. */
	if (target->workload && !target->delayed)
		return;
	if (target->system_wide)
		task__list(0, &pids);
	else
		target__processes(target, &pids);
	vec__for_each(&target->tids, tid)
		vec__push(&pids, task__status(*tid, "Tgid", 10));
	vec__for_each(&pids, pid)
		if (*pid > 0)
			synth__process(&recorder->rec, *pid, 0, NULL);
	vec__exit(&pids);
}

static bool recorder__is_over(struct recorder *recorder)
{
	if (recorder->signals.ending || recorder->signals.abandoned)
		return true;
	if (recorder->workload.argv)
		return !workload__runs(&recorder->workload);
	return target__attaches(&recorder->target) && !target__alive(&recorder->target);
}

/* Takes over @path. */
static void recorder__add_part(struct recorder *recorder, char *path)
{
	free(recorder->last_part);
	recorder->last_part = path;
	recorder->nr_parts++;
	recording__rescue_binaries(&recorder->rec);
	recorder->hooks->part(recorder->hooks_ctx, path);
}

/* A part with no samples would push out one that has some, so only a signal makes one. */
static bool recorder__switch_is_due(struct recorder *recorder)
{
	const struct switch_rule *rule = &recorder->switch_output;
	bool due = rule->size && recorder->rec.writer.end >= rule->size;
	u64 now = clock__now();

	if (rule->interval && now >= recorder->next_switch) {
		recorder->next_switch = now + rule->interval -
					(now - recorder->next_switch) % rule->interval;
		due = true;
	}
	return recorder->signals.wants_switch || (due && recording__part_samples(&recorder->rec));
}

static int recorder__switch(struct recorder *recorder, struct error *err)
{
	char *part;
	int ret = recording__switch(&recorder->rec, recorder->cmdline.v, &part, err);

	recorder->signals.wants_switch = false;
	if (part)
		recorder__add_part(recorder, part);
	return ret;
}

/* Give the finished file a part's name, unless a failed switch has done so. */
static int recorder__end_parts(struct recorder *recorder, struct error *err)
{
	struct recording *rec = &recorder->rec;
	char *part;
	int ret = 0;

	if (!rec->writer.renamed && recorder->nr_parts && !recording__part_samples(rec)) {
		unlink(recorder->file.path);
		rec->writer.end = 0;
	} else if (!rec->writer.renamed) {
		ret = writer__rename(&rec->writer, &part, err);
		if (!ret)
			recorder__add_part(recorder, part);
	}
	if (recorder->last_part)
		recorder->file.path = recorder->last_part;
	return ret;
}

static u64 recorder__deadline(const struct recorder *recorder, const struct source *source)
{
	if (!recorder->duration || source->waiting)
		return UINT64_MAX;
	return clock__now() + (u64)(recorder->duration * NSEC_PER_SEC);
}

static int recorder__loop(struct recorder *recorder, struct source *source, struct error *err)
{
	u64 end = recorder__deadline(recorder, source), now;
	int ret = 0;

	if (!recorder->workload.argv && !recorder->duration)
		messages__note(&recorder->messages, "recording; Ctrl-C ends it");
	recorder->next_switch = clock__now() + recorder->switch_output.interval;
	while (!ret && !recorder__is_over(recorder) && (now = clock__now()) < end) {
		signals__wait(&recorder->signals, source->fds.v, source->fds.nr,
			      min_t(u64, TICK_MS, (end - now) / NSEC_PER_MSEC + 1));
		ret = source->ops->drain(source, err) ?: recording__flush(&recorder->rec, err);
		end = min(end, recorder__deadline(recorder, source));
		if (!ret && recorder__switch_is_due(recorder))
			ret = recorder__switch(recorder, err);
		if (!ret && recorder->hooks && recorder->hooks->round(recorder->hooks_ctx))
			break;
	}
	return ret;
}

static int recorder__start_workload(struct recorder *recorder, const struct source *source,
				    struct error *err)
{
	const struct target *target = &recorder->target;

	if (!recorder->workload.argv)
		return 0;
	return workload__start(&recorder->workload,
			       target->workload && (source->needs_orphans || target->delayed), err);
}

/* The events are open and stay disabled meanwhile, so the delay costs the program nothing. */
static int recorder__delay(struct recorder *recorder, struct error *err)
{
	u64 end = clock__now() + recorder->delay * NSEC_PER_MSEC, now;

	while (!recorder__is_over(recorder)) {
		now = clock__now();
		if (now >= end)
			return 0;
		signals__wait(&recorder->signals, NULL, 0,
			      min_t(u64, TICK_MS, (end - now) / NSEC_PER_MSEC + 1));
	}
	if (recorder->signals.ending || recorder->signals.abandoned)
		return error__set(err, -EINTR, "interrupted during --delay; nothing was recorded");
	return error__set(
		err, -ESRCH,
		"the program ended during --delay, so nothing was recorded; give less than %u ms",
		recorder->delay);
}

static int recorder__sample(struct recorder *recorder, struct source *source, struct error *err)
{
	struct error stop_err;
	int ret = 0;

	if (recorder->delay)
		ret = recorder__start_workload(recorder, source, err) ?:
			      recorder__delay(recorder, err);
	if (!ret)
		ret = source->ops->start(source, &recorder->rec, err);
	if (ret)
		return ret;
	delayed_start__enable(&recorder->delayed);
	recorder__describe_tasks(recorder);
	if (!recorder->delay)
		ret = recorder__start_workload(recorder, source, err);
	/* Only now, so that a mistyped command displaces no older recording. */
	if (!ret)
		ret = writer__publish(&recorder->rec.writer, err);
	recorder->has_file = !ret;
	if (!ret)
		ret = recorder__loop(recorder, source, err);

	if (source->ops->stop(source, &stop_err) && !ret) {
		*err = stop_err;
		return err->code;
	}
	return ret ?: recording__flush(&recorder->rec, err);
}

static void recorder__warn_offline(struct recorder *recorder)
{
	struct cpuset gone = recorder->machine.online, online;

	if (machine__read_online(&online, NULL))
		return;
	cpuset__subtract(&gone, &online);
	if (cpuset__count(&gone))
		messages__warn(
			&recorder->messages,
			"CPU %s went offline during the run; the other CPUs were still recorded",
			cpuset__text(&gone).str);
}

int recorder__run(struct recorder *recorder, struct source *source, struct error *err)
{
	struct recording *rec = &recorder->rec;
	int ret;

	if (recorder->file.compression && plan__spe(source->plan)) {
		messages__warn(
			&recorder->messages,
			"ignoring -z, as perf cannot read a compressed trace; gzip the file instead");
		recorder->file.compression = 0;
	}
	ret = recording__init(rec, source->plan, &recorder->machine, &recorder->file, err);
	recorder->rec_ready = !ret;
	rec->messages = &recorder->messages;
	rec->in_parts = recorder->switch_output.enabled;
	if (!ret && !source->plan->guest_arch)
		ret = recorder__describe_kernel(recorder, err);
	if (!ret)
		ret = recorder__sample(recorder, source, err);
	if (!recorder->has_file) {
		workload__cancel(&recorder->workload);
		return ret;
	}
	if (ret == -ERANGE) {
		messages__note(&recorder->messages, "%s, so recording stops here", err->msg);
		ret = 0;
	}
	ret = recording__finish(rec, recorder->cmdline.v, ret ? NULL : err) ?: ret;
	if (rec->in_parts)
		ret = recorder__end_parts(recorder, ret ? NULL : err) ?: ret;
	else if (ret && !rec->samples)
		writer__withdraw(&rec->writer);

	if (recorder->signals.abandoned)
		return error__set(
			err, -EINTR,
			"the recorder was killed; %s is whole, and 'perf autofdo convert' can use it",
			recorder->file.path);
	if (recorder->signals.ending)
		workload__wait(&recorder->workload, LAST_WORDS_MS);
	recorder__warn_offline(recorder);
	return ret;
}

int recorder__wait(struct recorder *recorder)
{
	struct workload *workload = &recorder->workload;

	workload__cancel(workload);
	if (workload->pid && !recorder->signals.abandoned && !workload__wait(workload, 0)) {
		messages__note(&recorder->messages, "%s runs on unrecorded; waiting for it to end",
			       workload->argv[0]);
		workload__wait(workload, -1);
	}
	return workload->status;
}
