// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include "builtin/convert.h"
#include "builtin/record-common.h"
#include "util/convert/live/converter.h"
#include "util/record/method/method.h"
#include "util/record/plan/print.h"
#include "util/record/qemu/qemu.h"
#include "util/record/trace/short-run.h"

struct record {
	struct recorder recorder;
	struct record_request request;
	struct convert_options convert;
	struct converter converter;
	const char *guest_start;
	struct source *source; /* With --method qemu, this is opened before the workload is forked. */
	bool trace_short, dry_run, json;
};

static const char *const record_usage[] = {
	"perf autofdo record [OPTIONS] [--] COMMAND...",
	"perf autofdo record [OPTIONS] -p PID,... | -t TID,... | -a",
	NULL,
};

static int parse_method(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	for (int method = 0; method < METHOD_EVENT; method++) {
		if (!strcasecmp(arg, method_names[method])) {
			*(enum method *)opt->value = method;
			return 0;
		}
	}
	return option__refuse(opt, arg, "auto, lbr, spe, lookahead, precise, timer or qemu");
}

static int parse_depth(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	char *rest;
	long depth = strtol(arg, &rest, 10);

	*(unsigned int *)opt->value = depth;
	return depth >= 2 && depth <= INT32_MAX && !*rest ?
		       0 :
		       option__refuse(opt, arg, "a number from 2 up");
}

/* The parser takes --no-profile for this option's negation. */
static int parse_profile(const struct option *opt, const char *arg, int unset)
{
	struct record *record = opt->value;

	if (unset)
		record->converter.no_profile = true;
	else
		record->convert.output = arg;
	return 0;
}

static int parse_event(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct record_request *request = opt->value;

	vec__push(&request->events, arg);
	return 0;
}

/* Return why the options do not suit the method, if that is or should be qemu, or else NULL. */
static const char *record__check_qemu(const struct record *record)
{
	const struct record_request *request = &record->request;
	const struct target *target = &record->recorder.target;

	if (request->method != METHOD_QEMU)
		return record->guest_start ? "--guest-start needs --method qemu" : NULL;
	if (target->system_wide || target->pid_text || target->tid_text || target->cpu_text)
		return "--method qemu records the guest that a command starts, so not with -a, -p, -t or -C";
	if (request->events.nr || request->freq || request->branch_filter || request->call_graph ||
	    request->depth)
		return "--method qemu samples taken branches at the period of -c, so not with -e, -F, -j, -g or --depth";
	return NULL;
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
		OPT_GROUP("When"),
		OPT_VALUE('D', "delay", &record->recorder.delay, "ms",
			  "start recording after this time", parse_delay),
		OPT_STRING(0, "guest-start", &record->guest_start, "function",
			   "with --method qemu, start when the kernel first calls this"),
		OPT_BOOLEAN(0, "until-enough", &record->converter.until_enough,
			    "stop recording once there is enough data"),
		OPT_CALLBACK_OPTARG(
			0, "switch-output", &record->recorder.switch_output, NULL,
			"signal|size|time",
			"begin a new file and update the profile on SIGUSR2, and as in 200M or 10m",
			parse_switch),
		OPT_VALUE(0, "switch-max-files", &record->converter.max_parts, "n",
			  "keep only the newest n of those files", parse_count),
		OPT_GROUP("How"),
		OPT_VALUE(0, "method", &request->method, "name",
			  "auto (default), lbr, spe, lookahead, precise, timer or qemu",
			  parse_method),
		OPT_VALUE('e', "event", request, "event", "the event to sample, in perf's syntax",
			  parse_event),
		OPTS_RATE(&request->freq, &request->period, &request->pages),
		OPT_BOOLEAN('b', "branch-any", &request->branch_any,
			    "record hardware branch stacks"),
		OPT_STRING('j', "branch-filter", &request->branch_filter, "filter",
			   "the same, of these kinds of branch"),
		OPT_BOOLEAN('g', NULL, &call_chains, "record call chains by frame pointer"),
		OPT_STRING(0, "call-graph", &request->call_graph, "fp|dwarf|lbr",
			   "record call chains, or branch stacks"),
		OPT_VALUE(0, "depth", &request->depth, "n", "branches in a look-ahead sample",
			  parse_depth),
		OPT_BOOLEAN(0, "no-stop", &request->no_stop, "never stop a thread with ptrace"),
		OPT_BOOLEAN(0, "trace-short", &record->trace_short,
			    "record every branch of a program that is too short to sample"),
		OPT_BOOLEAN(0, "force", &request->force,
			    "go on without the events that are refused"),
		OPT_BOOLEAN(0, "strict", &request->strict, "fail if any event is refused"),
		OPT_BOOLEAN(0, "dry-run", &record->dry_run, "print the events, and run nothing"),
		OPT_GROUP("The profile"),
		OPT_CALLBACK(0, "profile", record, "file",
			     "where it goes (default: NAME.afdo or NAME.prof)", parse_profile),
		OPT_BOOLEAN(0, "no-profile", &record->converter.no_profile, "only record"),
		OPTS_CONVERT(&record->convert),
		OPT_GROUP("Messages"),
		OPT_BOOLEAN(0, "json", &record->json, "print the summary as JSON"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};

	argc = recorder__parse_options(&record->recorder, argc, argv, options, record_usage, 0);
	if (call_chains && !request->call_graph)
		request->call_graph = "fp";
	record->recorder.needs_kernel = request->kernel;
	target->with_descendants = true;

	if (!target__settle(target, argc) && !record->dry_run)
		wrong = "name a command to run, or give -p, -t or -a";
	else if (request->freq && request->period)
		wrong = "give -F or -c, not both";
	else if (request->force && request->strict)
		wrong = "give --force or --strict, not both";
	else if (record->converter.no_profile && record->convert.output)
		wrong = "give --profile or --no-profile, not both";
	else if (record->convert.output && record->convert.binaries.nr > 1)
		wrong = "--profile names one profile, so it goes with one --binary";
	else if (record->convert.output &&
		 !strcmp(record->convert.output, record->recorder.file.path))
		wrong = "give --profile and -o different files";
	else if (!fnmatch("*.afdo", record->recorder.file.path, 0))
		wrong = "-o names the recording; name the profile with --profile";
	else if (record->converter.max_parts && !record->recorder.switch_output.enabled)
		wrong = "--switch-max-files needs --switch-output";
	else if (record->recorder.switch_output.enabled && record->convert.output &&
		 !strcmp(record->convert.output, "-"))
		wrong = "--switch-output rewrites the profile, so --profile must name a file";
	else
		wrong = record__check_qemu(record);
	if (wrong)
		usage_with_options_msg(record_usage, options, "%s", wrong);
}

/* This runs in the converter's process. */
static int convert_and_describe(struct conversion *conversion, const struct convert_options *opts,
				struct json *json)
{
	struct error err;
	int status = convert__and_tell(conversion, opts, &err) ? builtin__fail(&err) : 0;

	convert__json(json, conversion);
	return status;
}

/* Convert what was recorded, wait for the workload and sum up. Returns the exit status. */
static int record__conclude(struct record *record, const char *method)
{
	struct recorder *recorder = &record->recorder;
	struct json json = { .fp = recorder->workload.argv ? stderr : stdout };
	struct error err;
	int status, failed;

	recorder__print_summary(recorder, method);
	if (record->converter.no_profile)
		recorder__warn_lost(recorder);
	failed = converter__finish(&record->converter, &err);
	if (failed < 0)
		failed = builtin__fail(&err);
	status = recorder__wait(recorder);

	if (record->json) {
		json__begin_object(&json, NULL);
		json__string(&json, "method", method);
		recorder__json(recorder, &json);
		if (record->converter.json.nr)
			fputs(strbuf__str(&record->converter.json), json.fp);
		else
			convert__json(&json, &(struct conversion){});
		json__end_object(&json);
	}
	return failed ?: status;
}

/* The source applies --delay, since the guest would stall if nothing read its packets meanwhile. */
static int record__open_qemu(struct record *record, struct error *err)
{
	struct recorder *recorder = &record->recorder;
	struct qemu_request request = { .trigger = record->guest_start,
					.period = record->request.period,
					.delay = recorder->delay };

	if (!record->convert.binaries.nr)
		vec__push(&record->convert.binaries, "vmlinux");
	request.binaries = record->convert.binaries.v;
	request.nr_binaries = record->convert.binaries.nr;
	recorder->delay = 0;
	return qemu__open(&record->source, &request, &recorder->env, err);
}

static int record__run(struct record *record)
{
	struct recorder *recorder = &record->recorder;
	struct source *source = record->source;
	const char *method;
	struct error err;
	int status, ret;

	if (converter__prepare(&record->converter, &err) ||
	    (!source && method__open(&source, &recorder->machine, &record->request,
				     &recorder->target, &recorder->messages, &err)))
		return builtin__fail(&err);
	record->source = NULL;
	method = method_names[source->plan->method];
	plan__tell(source->plan, &recorder->messages);
	if (record->trace_short && !record->request.no_stop && !record->request.kernel &&
	    !record->request.events.nr && !record->request.method)
		short_run__add_to(&source, &recorder->target);

	ret = recorder__run(recorder, source, &err);
	source->ops->delete (source);
	if (ret)
		builtin__fail(&err);
	if (recorder->has_file && !recorder->signals.abandoned && (!ret || recorder->rec.samples) &&
	    ret != QEMU_GUEST_FAILED)
		status = record__conclude(record, method);
	else
		status = recorder__wait(recorder);
	return ret ? 1 : status;
}

static int record__dry_run(struct record *record)
{
	struct recorder *recorder = &record->recorder;
	struct plan plan = {};
	struct error err;
	int ret = 0;

	if (!record->source)
		ret = method__plan(&plan, &recorder->machine, &record->request, &recorder->target,
				   &err);
	if (!ret)
		plan__print(record->source ? record->source->plan : &plan, record->json);
	plan__exit(&plan);
	return ret ? builtin__fail(&err) : 0;
}

static int record__main(int argc, const char **argv, bool counts_branches)
{
	struct record record = {
		.recorder.signals.fd = -1,
		.convert = { .messages = &record.recorder.messages, .response_files = true },
		.converter = { &record.recorder, &record.convert, .conclude = convert_and_describe }
	};
	struct error err;
	int ret, status = 1;

	record__parse(&record, argc, argv);
	if (counts_branches && !record.request.events.nr && !record.request.method) {
		record.request.branch_period = record.request.period;
		record.request.period = 0;
	}
	ret = record.request.method == METHOD_QEMU ? record__open_qemu(&record, &err) : 0;
	if (!ret)
		ret = recorder__init(&record.recorder, argv, &status, &err);
	if (ret < 0)
		status = builtin__fail(&err);
	else if (!ret)
		status = record.dry_run ? record__dry_run(&record) : record__run(&record);
	if (record.source)
		record.source->ops->delete (record.source);
	converter__exit(&record.converter);
	recorder__exit(&record.recorder);
	vec__exit(&record.request.events);
	vec__exit(&record.convert.binaries);
	return status;
}

int cmd_record(int argc, const char **argv)
{
	return record__main(argc, argv, false);
}

int cmd_record_branches(int argc, const char **argv)
{
	return record__main(argc, argv, true);
}
