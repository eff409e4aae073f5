// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "builtin/builtin.h"
#include "builtin/stat.h"
#include "util/base/clock.h"
#include "util/record/plan/print.h"
#include "util/record/session/workload.h"

/* How often to look whether the tasks of -p and -t still run. */
#define TICK_MS 100

struct stat_run {
	struct counters counters;
	struct target target;
	const char *separator;
	bool dry_run, json;

	struct messages messages;
	struct machine machine;
	struct signals signals;
	struct workload workload;
};

static const char *const stat_usage[] = {
	"perf autofdo stat [OPTIONS] [--] COMMAND...",
	"perf autofdo stat [OPTIONS] -p PID,... | -t TID,... | -a",
	NULL,
};

static int parse_event(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct counters *counters = opt->value;

	vec__push(&counters->typed, arg);
	return 0;
}

static void stat__parse(struct stat_run *run, int argc, const char **argv)
{
	struct counters *counters = &run->counters;
	struct target *target = &run->target;
	const char *wrong = NULL;
	const struct option options[] = {
		OPT_VALUE('e', "event", counters, "event", "the events to count, in perf's syntax",
			  parse_event),
		OPT_STRING('p', "pid", &target->pid_text, "pid,...", "count running processes"),
		OPT_STRING('t', "tid", &target->tid_text, "tid,...", "count running threads"),
		OPT_BOOLEAN('a', "all-cpus", &target->system_wide, "count every task"),
		OPT_STRING('C', "cpu", &target->cpu_text, "list", "count on these CPUs only"),
		OPT_BOOLEAN(0, "force", &counters->force,
			    "go on when a group given with -e loses an event"),
		OPT_BOOLEAN(0, "strict", &counters->strict, "fail if any event is refused"),
		OPT_BOOLEAN(0, "dry-run", &run->dry_run, "print the events, and run nothing"),
		OPT_STRING('x', "field-separator", &run->separator, "text",
			   "print the counts as fields with this between them"),
		OPT_BOOLEAN('j', "json", &run->json, "print the counts as JSON"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};

	argc = parse_options(argc, argv, options, stat_usage, PARSE_OPT_STOP_AT_NON_OPTION);
	if (run->separator && !strcmp(run->separator, "\\t"))
		run->separator = "\t";
	if (!target__settle(target, argc) && !run->dry_run)
		wrong = "name a command to run, or give -p, -t or -a";
	else if (counters->force && counters->strict)
		wrong = "give --force or --strict, not both";
	else if (run->separator && (run->json || !*run->separator))
		wrong = run->json ? "give -x or --json, not both" :
				    "-x needs a separator, such as ,";
	if (wrong)
		usage_with_options_msg(stat_usage, options, "%s", wrong);
}

static void stat__wait(struct stat_run *run)
{
	if (run->workload.argv) {
		workload__wait(&run->workload, -1);
		return;
	}
	pr_info("counting; Ctrl-C ends it");
	while (!run->signals.ending && (run->target.system_wide || target__alive(&run->target)))
		signals__wait(&run->signals, NULL, 0, TICK_MS);
}

static int stat__count(struct stat_run *run, u64 *elapsed, struct error *err)
{
	struct plan *plan = &run->counters.plan;
	struct evlist *evlist = NULL;
	int ret = plan->events.nr ? evlist__open(&evlist, plan, &run->target, err) : 0;
	u64 start = clock__now();

	plan__tell(plan, &run->messages);
	if (evlist)
		evlist__enable(evlist);
	if (!ret && run->workload.argv)
		ret = workload__start(&run->workload, false, err);
	if (!ret)
		stat__wait(run);
	if (evlist) {
		evlist__disable(evlist);
		counters__read(&run->counters, evlist);
	}
	*elapsed = clock__now() - start;
	evlist__delete(evlist);
	return ret;
}

static int stat__run(struct stat_run *run, const char **command, struct error *err)
{
	FILE *summary = *command ? stderr : stdout;
	u64 elapsed;
	int ret = signals__init(&run->signals, err);

	if (!ret && *command) {
		ret = workload__prepare(&run->workload, command, NULL, &run->signals, err);
		if (!run->target.system_wide && !target__attaches(&run->target))
			run->target.workload = run->workload.pid;
	}
	ret = ret ?: stat__count(run, &elapsed, err);
	workload__cancel(&run->workload);
	signals__exit(&run->signals);
	if (ret)
		return ret;
	if (run->json)
		stat__print_json(summary, &run->counters, elapsed, &run->messages);
	else if (run->separator)
		stat__print_separated(stderr, &run->counters, elapsed, run->separator);
	else
		stat__print_table(stderr, &run->counters, elapsed);
	return 0;
}

int cmd_stat(int argc, const char **argv)
{
	struct stat_run run = { .messages.show = builtin__show, .signals.fd = -1 };
	struct error err;
	int ret;

	stat__parse(&run, argc, argv);
	ret = target__parse(&run.target, &err) ?: machine__init(&run.machine, arch__host(), &err);
	ret = ret ?: counters__plan(&run.counters, &run.machine, &run.target, &err);
	if (!ret && run.dry_run)
		plan__print(&run.counters.plan, run.json);
	else if (!ret)
		ret = stat__run(&run, argv, &err);
	counters__exit(&run.counters);
	messages__exit(&run.messages);
	machine__exit(&run.machine);
	target__exit(&run.target);
	return ret ? builtin__fail(&err) : run.workload.status;
}
