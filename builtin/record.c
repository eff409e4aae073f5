// SPDX-License-Identifier: GPL-2.0
#include "builtin/recorder.h"
#include "util/record/method.h"

struct record {
	struct recorder recorder;
	struct record_request request;
	bool no_profile, dry_run, json;
};

static const char *const record_usage[] = {
	"perf autofdo record [OPTIONS] [--] COMMAND...",
	"perf autofdo record [OPTIONS] -p PID,... | -t TID,... | -a",
	NULL,
};

static int parse_method(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	for (int method = 0; method < METHOD_MAX; method++) {
		if (!strcasecmp(arg, method_names[method])) {
			*(enum method *)opt->value = method;
			return 0;
		}
	}
	pr_err("--method '%s': give auto, lbr, lookahead, precise or timer", arg);
	return -1;
}

static int parse_event(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct record_request *request = opt->value;

	return vec__push(&request->events, arg);
}

static void record__parse(struct record *record, int argc, const char **argv)
{
	struct record_request *request = &record->request;
	struct target *target = &record->recorder.target;
	const char *wrong = NULL;
	bool call_chains = false;
	const struct option options[] = {
		OPT_GROUP("What to record"),
		OPT_STRING('p', "pid", &target->pid_text, "pid,...", "record running processes"),
		OPT_STRING('t', "tid", &target->tid_text, "tid,...", "record running threads"),
		OPTS_RECORDER(&record->recorder),
		OPT_BOOLEAN(0, "kernel", &request->kernel, "sample the kernel too"),
		OPT_GROUP("How"),
		OPT_VALUE(0, "method", &request->method, "name",
			  "auto (default), lbr, lookahead, precise or timer", parse_method),
		OPT_VALUE('e', "event", request, "event", "the event to sample, in perf's syntax",
			  parse_event),
		OPTS_RATE(&request->freq, &request->period, &request->pages),
		OPT_BOOLEAN('b', "branch-any", &request->branch_any,
			    "record hardware branch stacks"),
		OPT_STRING('j', "branch-filter", &request->branch_filter, "filter",
			   "the same, of these kinds of branch"),
		OPT_BOOLEAN('g', NULL, &call_chains, "record call chains by frame pointer"),
		OPT_STRING(0, "call-graph", &request->call_graph, "fp|lbr",
			   "record call chains, or branch stacks"),
		OPT_UINTEGER(0, "depth", &request->depth, "branches in a look-ahead sample"),
		OPT_BOOLEAN(0, "no-stop", &request->no_stop, "never stop a thread with ptrace"),
		OPT_BOOLEAN(0, "force", &request->force,
			    "go on without the events that are refused"),
		OPT_BOOLEAN(0, "strict", &request->strict, "fail if any event is refused"),
		OPT_BOOLEAN(0, "dry-run", &record->dry_run, "print the events, and run nothing"),
		OPT_GROUP("The profile"),
		OPT_BOOLEAN(0, "no-profile", &record->no_profile, "only record"),
		OPT_BOOLEAN(0, "json", &record->json, "print the summary as JSON"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};

	argc = recorder__parse_options(&record->recorder, argc, argv, options, record_usage, 0);
	if (call_chains && !request->call_graph)
		request->call_graph = "fp";
	record->recorder.needs_kernel = request->kernel;

	if (!argc && !target->system_wide && !target->pid_text && !target->tid_text &&
	    !record->dry_run)
		wrong = "name a command to run, or give -p, -t or -a";
	else if (request->freq && request->period)
		wrong = "give -F or -c, not both";
	else if (request->force && request->strict)
		wrong = "give --force or --strict, not both";
	if (wrong)
		usage_with_options_msg(record_usage, options, "%s", wrong);
}

/* Returns the exit status. */
static int record__run(struct record *record)
{
	struct recorder *recorder = &record->recorder;
	struct source *source;
	struct error err;
	int status, ret;

	if (method__open(&source, &recorder->machine, &record->request, &recorder->target, &err))
		return builtin__fail(&err);
	vec__for_each(&source->plan->notes, note)
		pr_info("%s", *note);

	ret = recorder__run(recorder, source, &err);
	if (ret)
		builtin__fail(&err);
	if (recorder->has_file)
		recorder__print_summary(recorder, method_names[source->plan->method]);
	status = recorder__wait(recorder);
	if (record->json && recorder->has_file) {
		struct json json = { .fp = recorder->workload.argv ? stderr : stdout };

		json__begin_object(&json, NULL);
		json__string(&json, "method", method_names[source->plan->method]);
		recorder__json(recorder, &json);
		json__end_object(&json);
	}
	source->ops->delete (source);
	return ret ? 1 : status;
}

int cmd_record(int argc, const char **argv)
{
	struct record record = {};
	struct error err;
	int ret, status;

	record__parse(&record, argc, argv);
	ret = recorder__init(&record.recorder, argv, &status, &err);
	if (ret < 0)
		status = builtin__fail(&err);
	else if (!ret)
		status = record__run(&record);
	recorder__exit(&record.recorder);
	vec__exit(&record.request.events);
	return status;
}
