// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>
#include "builtin/convert.h"
#include "builtin/record-common.h"
#include "util/base/output.h"
#include "util/record/method/method.h"
#include "util/record/plan/print.h"
#include "util/convert/live/background.h"
#include "util/convert/live/preflight.h"

struct record {
	struct recorder recorder;
	struct record_request request;
	struct convert_options convert;
	struct background background;
	bool until_enough, no_profile, dry_run, json;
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
	return option__refuse(opt, arg, "auto, lbr, spe, lookahead, precise or timer");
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
		record->no_profile = true;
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
		OPT_BOOLEAN(0, "until-enough", &record->until_enough,
			    "stop recording once there is enough data"),
		OPT_CALLBACK_OPTARG(
			0, "switch-output", &record->recorder.switch_output, NULL,
			"signal|size|time",
			"begin a new file and update the profile on SIGUSR2, and as in 200M or 10m",
			parse_switch),
		OPT_VALUE(0, "switch-max-files", &record->background.max_parts, "n",
			  "keep only the newest n of those files", parse_count),
		OPT_GROUP("How"),
		OPT_VALUE(0, "method", &request->method, "name",
			  "auto (default), lbr, spe, lookahead, precise or timer", parse_method),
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
		OPT_BOOLEAN(0, "force", &request->force,
			    "go on without the events that are refused"),
		OPT_BOOLEAN(0, "strict", &request->strict, "fail if any event is refused"),
		OPT_BOOLEAN(0, "dry-run", &record->dry_run, "print the events, and run nothing"),
		OPT_GROUP("The profile"),
		OPT_CALLBACK(0, "profile", record, "file",
			     "where it goes (default: NAME.afdo or NAME.prof)", parse_profile),
		OPT_BOOLEAN(0, "no-profile", &record->no_profile, "only record"),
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
	else if (record->no_profile && record->convert.output)
		wrong = "give --profile or --no-profile, not both";
	else if (record->convert.output && record->convert.binaries.nr > 1)
		wrong = "--profile names one profile, so it goes with one --binary";
	else if (record->convert.output &&
		 !strcmp(record->convert.output, record->recorder.file.path))
		wrong = "give --profile and -o different files";
	else if (!fnmatch("*.afdo", record->recorder.file.path, 0))
		wrong = "-o names the recording; name the profile with --profile";
	else if (record->background.max_parts && !record->recorder.switch_output.enabled)
		wrong = "--switch-max-files needs --switch-output";
	else if (record->recorder.switch_output.enabled && record->convert.output &&
		 !strcmp(record->convert.output, "-"))
		wrong = "--switch-output rewrites the profile, so --profile must name a file";
	if (wrong)
		usage_with_options_msg(record_usage, options, "%s", wrong);
}

/* 0 or -errno. It opens nothing, as the reader of a pipe would take that for the end. */
static int check_writable(const char *path)
{
	struct stat st;

	if (stat(path, &st) ? errno == ENOENT : S_ISREG(st.st_mode))
		return access(dirname(strdupa(path)), W_OK | X_OK) ? error__last() : 0;
	if (access(path, W_OK))
		return error__last();
	return S_ISDIR(st.st_mode) ? -EISDIR : 0;
}

static bool record__has_background(const struct record *record)
{
	return record->until_enough || record->recorder.switch_output.enabled;
}

static int record__check_data(const struct record *record, struct error *err)
{
	const char *data = record->recorder.file.path;
	struct stat st;

	if (stat(data, &st) || !S_ISCHR(st.st_mode))
		return file__check_output(data, FILE_RECORDING, err);
	if (record__has_background(record))
		return error__set(err, -EINVAL, "%s needs a file, not %s; name one with -o",
				  record->until_enough ? "--until-enough" : "--switch-output",
				  data);
	if (!record->no_profile)
		return error__set(
			err, -EINVAL,
			"no profile can be made from %s; name a file with -o, or give --no-profile",
			data);
	return 0;
}

/* A mistyped name should not cost a long recording. */
static int record__check_names(const struct record *record, struct error *err)
{
	const struct convert_options *opts = &record->convert;
	const char *data = record->recorder.file.path;
	int ret = 0;

	if (opts->output && strcmp(opts->output, "-"))
		ret = check_writable(opts->output);
	else if (!opts->output && strchr(data, '/'))
		ret = access(".", W_OK) ? error__last() : 0;
	if (ret)
		return output__failed(opts->output ?: "a profile here (see --profile)", ret, err);
	return opts->output ? file__check_output(opts->output, FILE_PROFILE, err) : 0;
}

/* Nor should a program that was built without -g. */
static int record__check_debuginfo(const struct record *record, struct error *err)
{
	int ret;

	if (!record->convert.binaries.nr) {
		if (preflight__lacks_debuginfo(&record->recorder.target, &record->convert, err))
			messages__warn(record->convert.messages, "%s", err->msg);
		return 0;
	}
	ret = preflight__check_binaries(&record->convert, err);
	if ((ret == -ENOENT || ret == -ENODATA) && record->recorder.workload.argv)
		error__append(err,
			      "; if the command builds it, give --no-profile and convert later");
	return ret;
}

static int record__check(const struct record *record, struct error *err)
{
	int ret = record__check_data(record, err);

	if (!ret && !record->no_profile)
		ret = record__check_names(record, err);
	if (!ret && (!record->no_profile || record->until_enough))
		ret = record__check_debuginfo(record, err);
	return ret;
}

static void record__warn_of_background(struct record *record)
{
	struct error err;

	if (background__take_failure(&record->background, &err))
		messages__warn(record->convert.messages, "%s", err.msg);
}

static void record__on_part(void *ctx, const char *path)
{
	struct record *record = ctx;

	pr_info("finished %s", path);
	background__add_part(&record->background, path);
}

static bool record__on_round(void *ctx)
{
	struct record *record = ctx;
	struct recorder *recorder = &record->recorder;

	record__warn_of_background(record);
	if (!record->until_enough)
		return false;
	if (!recorder->switch_output.enabled)
		background__judge(&record->background, recorder->file.path, recorder->rec.samples);
	if (!background__has_enough(&record->background))
		return false;
	messages__note(&recorder->messages, "there is enough data, so recording stops here");
	return true;
}

static int record__start_background(struct record *record, struct error *err)
{
	static const struct recorder_hooks hooks = { record__on_part, record__on_round };

	if (!record__has_background(record))
		return 0;
	record->recorder.hooks = &hooks;
	record->recorder.hooks_ctx = record;
	record->convert.judge_only = record->no_profile;
	if (!record->no_profile || record->until_enough)
		record->background.opts = &record->convert;
	return background__start(&record->background, err);
}

/* Convert what was recorded, wait for the workload and sum up. Returns the exit status. */
static int record__conclude(struct record *record, const char *method)
{
	struct recorder *recorder = &record->recorder;
	struct json json = { .fp = recorder->workload.argv ? stderr : stdout };
	struct conversion *conversion = &record->background.conversion;
	int status, failed = 0;

	if (record__has_background(record)) {
		background__finish(&record->background);
		record__warn_of_background(record);
	}
	recorder__print_summary(recorder, method);
	if (record->no_profile) {
		recorder__warn_lost(recorder);
	} else {
		/* The parts are in the conversion already. */
		if (!recorder->nr_parts)
			vec__push(&record->convert.inputs, recorder->file.path);
		failed = convert__and_tell(conversion, &record->convert);
	}
	status = recorder__wait(recorder);

	if (record->json) {
		json__begin_object(&json, NULL);
		json__string(&json, "method", method);
		recorder__json(recorder, &json);
		convert__json(&json, record->no_profile ? &(struct conversion){} : conversion);
		json__end_object(&json);
	}
	return failed ?: status;
}

static int record__run(struct record *record)
{
	struct recorder *recorder = &record->recorder;
	struct source *source;
	const char *method;
	struct error err;
	int status, ret;

	if (record__check(record, &err) ||
	    method__open(&source, &recorder->machine, &record->request, &recorder->target,
			 &recorder->messages, &err))
		return builtin__fail(&err);
	method = method_names[source->plan->method];
	plan__tell(source->plan, &recorder->messages);

	ret = record__start_background(record, &err) ?: recorder__run(recorder, source, &err);
	source->ops->delete (source);
	if (ret)
		builtin__fail(&err);
	if (recorder->has_file && !recorder->signals.abandoned)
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
	int ret = method__plan(&plan, &recorder->machine, &record->request, &recorder->target,
			       &err);

	if (!ret)
		plan__print(&plan, record->json);
	plan__exit(&plan);
	return ret ? builtin__fail(&err) : 0;
}

int cmd_record(int argc, const char **argv)
{
	struct record record = { .convert = { .messages = &record.recorder.messages,
					      .response_files = true } };
	struct error err;
	int ret, status;

	record__parse(&record, argc, argv);
	ret = recorder__init(&record.recorder, argv, &status, &err);
	if (ret < 0)
		status = builtin__fail(&err);
	else if (!ret)
		status = record.dry_run ? record__dry_run(&record) : record__run(&record);
	background__exit(&record.background);
	recorder__exit(&record.recorder);
	vec__exit(&record.request.events);
	vec__exit(&record.convert.inputs);
	vec__exit(&record.convert.binaries);
	return status;
}
