// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdarg.h>
#include <linux/kernel.h>
#include "builtin/builtin.h"
#include "util/base/strbuf.h"
#include "util/base/words.h"
#include "util/optimize/optimize.h"
#include "util/optimize/project.h"
#include "util/optimize/recipe/result.h"
#include "util/optimize/stages/lineup.h"

#define MAX_SECONDS 1e6

struct optimize {
	struct optimize_request request;
	struct project project;
	bool dry_run, json;
};

static int parse_effort(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	*(bool *)opt->value = !strcmp(arg, "full");
	return word__matches(arg, WORDS("quick", "full")) ?
		       0 :
		       option__refuse(opt, arg, "quick or full");
}

static int parse_variant(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	const struct variant **only = opt->value;
	struct strbuf names = {};

	*only = variant__find(arg);
	if (*only)
		return 0;
	for (const struct variant *each = variants; each[1].name; each++)
		strbuf__addf(&names, "%s%s%s", each->name, each[2].name ? ", " : " or ",
			     each[2].name ? "" : each[1].name);
	option__refuse(opt, arg, strbuf__str(&names));
	strbuf__exit(&names);
	return -1;
}

/* Set the option's enum to the index of @arg among the @nr @names, which @listed spells out. */
static int parse_choice(const struct option *opt, const char *arg, const char *const *names,
			unsigned int nr, const char *listed)
{
	for (unsigned int i = 0; i < nr; i++) {
		if (!strcmp(arg, names[i])) {
			*(unsigned int *)opt->value = i;
			return 0;
		}
	}
	return option__refuse(opt, arg, listed);
}

static int parse_metric(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	return parse_choice(opt, arg, metric_names, NR_METRICS, "cpu, wall, higher or lower");
}

static int parse_pairing(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	return parse_choice(opt, arg, pairing_names, NR_PAIRINGS, "auto, turns or together");
}

static int parse_time(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	char *unit;
	double seconds = strtod(arg, &unit);

	seconds *= *unit == 'm' ? 60 : *unit == 'h' ? 3600 : 1;
	if (!(seconds > 0 && seconds <= MAX_SECONDS) || !word__matches(unit, WORDS("", "[smh]")))
		return option__refuse(opt, arg, "a time such as 90, 90s, 5m or 2h");
	*(double *)opt->value = seconds;
	return 0;
}

static int parse_profile(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct optimize_request *request = opt->value;

	vec__push(&request->profiles, arg);
	return 0;
}

static bool is_blank(const char *text)
{
	return text && !text[strspn(text, " \t\r\n")];
}

static void optimize__parse(struct optimize *optimize, int argc, const char **argv)
{
	static const char *const usage[] = {
		"perf autofdo optimize --train COMMAND [OPTIONS]",
		"perf autofdo optimize --profile PATH... [--symbols FOLDER] [OPTIONS]", NULL
	};
	struct optimize_request *request = &optimize->request;
	const struct option options[] = {
		OPT_GROUP("Commands, as shell text"),
		OPT_STRING(0, "train", &request->train, "command",
			   "work like that which should be fast"),
		OPT_STRING(0, "build", &request->build, "command",
			   "builds the project (default: what its files call for)"),
		OPT_STRING(0, "bench", &request->bench, "command",
			   "what the builds are compared on (default: the training)"),
		OPT_STRING(0, "test", &request->test, "command",
			   "must succeed on a build that is kept"),
		OPT_GROUP("From production, in place of --train"),
		OPT_VALUE(0, "profile", request, "path",
			  "a recording, a folder of them, or a profile; may be repeated",
			  parse_profile),
		OPT_STRING(0, "symbols", &request->symbols, "folder",
			   "what 'perf autofdo build --symbols' wrote for the recorded releases"),
		OPT_GROUP("How"),
		OPT_VALUE(
			0, "metric", &request->metric, "name",
			"cpu (default) or wall time; higher or lower, for the number that the benchmark prints last",
			parse_metric),
		OPT_VALUE(0, "effort", &request->tries_all, "quick|full",
			  "try a profile and LTO (default), or every stage", parse_effort),
		OPT_VALUE(0, "variant", &request->only, "name", "try only this variant or stage",
			  parse_variant),
		OPT_VALUE(0, "train-time", &request->train_limit, "time",
			  "repeat the training for at most this long (default: 60s)", parse_time),
		OPT_VALUE(
			0, "race", &request->pairing, "auto|turns|together",
			"whether two builds run the benchmark at once (default: where that is safe)",
			parse_pairing),
		OPT_VALUE(0, "race-time", &request->race_limit, "time",
			  "race two builds for at most this long (default: 60s)", parse_time),
		OPT_VALUE(0, "time-limit", &request->limit, "time",
			  "begin no further stage after this long (default: 1h)", parse_time),
		OPT_STRING(0, "export", &request->export, "folder",
			   "give builds their flags through plain files there, not the launcher"),
		OPT_BOOLEAN(0, "dry-run", &optimize->dry_run, "print the steps, and run nothing"),
		OPT_GROUP("Output"),
		OPT_STRING('o', "output", &request->folder, "folder",
			   "where the result goes (default: " DEFAULT_RESULT ")"),
		OPT_BOOLEAN(0, "json", &optimize->json, "print the summary as JSON"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	int nr_words = parse_options(argc, argv, options, usage, 0);

	/* A shell expands --profile *.data to several words. */
	for (int i = 0; i < nr_words; i++) {
		if (!request->profiles.nr || !path__exists(argv[i]))
			usage_with_options_msg(
				usage, options,
				"'%s' belongs to no option; quote a command, as in --train './app input'",
				argv[i]);
		vec__push(&request->profiles, argv[i]);
	}
	if (!request->train && !request->profiles.nr)
		usage_with_options_msg(
			usage, options,
			"say how to run the program, as in --train './app input', or name recordings of it with --profile");
	if (request->train && (request->profiles.nr || request->symbols))
		usage_with_options_msg(
			usage, options,
			"--profile and --symbols take the place of --train; to time the builds, give --bench");
	if (request->export && (!request->train || !request->build))
		usage_with_options_msg(
			usage, options,
			"--export needs --train, and a --build that takes its flags from that folder");
	if (request->only && variant__is_stage(request->only) && !request->train && !request->bench)
		usage_with_options_msg(
			usage, options,
			"a stage is kept only if it wins a race, so '%s' needs --bench",
			request->only->name);
	if (request->pairing == PAIRING_TOGETHER && request->metric != METRIC_CPU)
		usage_with_options_msg(
			usage, options,
			"with --race together the builds share a CPU, so only --metric cpu compares them");
	if (is_blank(request->train) || is_blank(request->build) || is_blank(request->bench) ||
	    is_blank(request->test))
		usage_with_options_msg(usage, options, "a command is empty");
	request->bench = request->bench ?: request->train;
}

static __printf(2, 3) void tell_step(enum step step, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	pr_info("[%d/%d] %s", step + 1, NR_STEPS, text);
	free(text);
}

/* The command that repeats the result. The caller frees it. */
static char *next_command(const struct optimize_request *request)
{
	bool needs_shell = strpbrk(request->build, ";&|<>()`#\n") ||
			   request->build[strcspn(request->build, "= ")] == '=';
	struct strbuf text = {};

	if (request->export)
		return xstrdup(request->build);
	strbuf__addf(&text, "perf autofdo build");
	if (strcmp(request->folder, DEFAULT_RESULT)) {
		strbuf__addf(&text, " -i ");
		strbuf__add_quoted(&text, request->folder);
	}
	if (request->symbols) {
		strbuf__addf(&text, " --symbols ");
		strbuf__add_quoted(&text, request->symbols);
	}
	strbuf__addf(&text, " -- %s", needs_shell ? "sh -c " : request->build);
	if (needs_shell)
		strbuf__add_quoted(&text, request->build);
	return strbuf__detach(&text);
}

static void print_plan(const struct optimize_request *request, bool as_json)
{
	const char *test = request->test, *then = test ? "; then test it: " : "";
	struct json json = { .fp = stdout };
	struct texts steps = {};

	texts__add(&steps, "%s%s%s%s%s%s%s", request->setup ? "Configure: " : "",
		   request->setup ?: "", request->setup ? ". " : "",
		   request->bench || test ? "Build as usual: " : "Read the profiles",
		   request->bench || test ? request->build : "", then, test ?: "");
	texts__add(&steps, "Build for profiling: %s", request->build);
	if (request->train)
		texts__add(&steps, "Train until there is enough data, for at most %g s: %s",
			   request->train_limit, request->train);
	else
		texts__add(&steps, "Fit the profiles to the present sources, and add them up");
	texts__add(&steps, "Build with the profiles: %s%s%s", request->build, then, test ?: "");
	if (request->bench)
		texts__add(&steps, "Race the two builds (metric: %s), for at most %g s: %s",
			   metric_names[request->metric], request->race_limit, request->bench);
	variants__for_each(variant)
		if (request->bench && request__may_try_stage(request, variant))
			texts__add(
				&steps,
				"If the stage '%s' suits the project, build with it and race again",
				variant->name);
	texts__add(&steps, "%s, and write %s",
		   request->bench ? "Measure the winner in fresh runs, leave it built" :
				    "Leave that build, unmeasured",
		   request->folder);
	if (as_json) {
		json__begin_object(&json, NULL);
		json__texts(&json, "steps", &steps);
		json__end_object(&json);
	}
	for (size_t i = 0; !as_json && i < steps.nr; i++)
		printf("%zu. %s\n", i + 1, steps.v[i]);
	texts__exit(&steps);
}

static void print_undecided(const struct outcome *outcome)
{
	vec__for_each(&outcome->attempts, attempt)
		if (attempt->verdict == VERDICT_UNDECIDED)
			pr_info("Undecided: '%s' measured %.3f against '%s' (%.3f to %.3f). A quieter machine, or --race-time %.0f, should settle it.",
				attempt->name, attempt->speedup.value, attempt->against,
				attempt->speedup.low, attempt->speedup.high,
				attempt->seconds_to_settle);
	pr_info("Running the command again goes on from these builds and this training.");
}

static void print_figure(const char *lead, const struct outcome *outcome)
{
	static const char *const metrics[NR_METRICS] = { "CPU time", "wall time",
							 "the benchmark's figure",
							 "the benchmark's figure" };
	const struct interval *speedup = &outcome->speedup;

	pr_info("%s '%s': %.3f times as fast as the plain build by %s (%.0f%% interval: %.3f to %.3f, from %u fresh pairs of runs).",
		lead, outcome->recipe, speedup->value, metrics[outcome->metric],
		100 * RACE_CONFIDENCE, speedup->low, speedup->high, speedup->pairs);
}

static void print_attempt(const struct attempt *attempt, const char *name, int width)
{
	struct strbuf line = {};

	strbuf__addf(&line, "  %-*s  ", width, name);
	strbuf__addf(&line, attempt->overall ? "%10.3f" : "          ", attempt->overall);
	strbuf__addf(&line, "  %-10s", verdict__name(attempt->verdict));
	if (attempt->against)
		strbuf__addf(&line, "  %.3f (%.3f to %.3f) against '%s'", attempt->speedup.value,
			     attempt->speedup.low, attempt->speedup.high, attempt->against);
	pr_info("%s", strbuf__str(&line));
	strbuf__exit(&line);
}

static void print_attempts(const struct outcome *outcome)
{
	const struct attempt *sampled = outcome__best_sampled(outcome);
	size_t width = strlen(EXISTING_NAME);

	vec__for_each(&outcome->attempts, attempt)
		width = max(width, strlen(attempt->recipe));
	pr_info("  %-*s  over plain  verdict     last race", (int)width, "build");
	if (outcome->existing.name)
		print_attempt(&outcome->existing, EXISTING_NAME, width);
	vec__for_each(&outcome->attempts, attempt)
		print_attempt(attempt, attempt->recipe, width);
	if (sampled)
		pr_info("From samples alone, without instrumented PGO, the best build was '%s', at about %.3f.",
			sampled->recipe, sampled->overall);
}

static const char *why_replaced(enum verdict verdict)
{
	switch (verdict) {
	case VERDICT_FAILED:
		return "its build failed";
	case VERDICT_DRIFTED:
		return "it has drifted and a new build is about as fast";
	default:
		return "another build beat it";
	}
}

static void print_outcome(const struct outcome *outcome, const char *folder, const char *command)
{
	bool has_passed = false;

	if (outcome->is_unmeasured) {
		pr_info("Adopted the profile, as '%s'. It is unmeasured; with --bench, it would be raced first.",
			outcome->recipe);
		pr_info("Commit the folder %s, and from now on build with: %s", folder, command);
		return;
	}
	vec__for_each(&outcome->attempts, attempt)
		has_passed |= attempt->verdict != VERDICT_FAILED;
	print_attempts(outcome);
	if (outcome__is_undecided(outcome))
		print_undecided(outcome);
	if (outcome__keeps_existing(outcome)) {
		if (outcome->speedup.pairs)
			print_figure("The existing result is", outcome);
		pr_info("Kept the existing result, as no build beat it. The folder %s is unchanged.",
			folder);
		return;
	}
	if (outcome->existing.name)
		pr_info("The earlier result in %s has been replaced, as %s.", folder,
			why_replaced(outcome->existing.verdict));
	if (!strcmp(outcome->kept, PLAIN_VARIANT)) {
		pr_info("Kept the plain build%s: no build with a profile %s. The folder %s says so, and holds no profile.",
			outcome__is_undecided(outcome) ? " for now" : "",
			has_passed ? "was faster beyond doubt" : "passed", folder);
		return;
	}
	print_figure("Kept", outcome);
	if (outcome->plain_code_size)
		pr_info("Code size: %+.1f%% (%.1f KB to %.1f KB).",
			100.0 * outcome->code_size / outcome->plain_code_size - 100,
			outcome->plain_code_size / 1e3, outcome->code_size / 1e3);
	pr_info("Commit the folder %s, and from now on build with: %s", folder, command);
}

static int optimize__execute(const struct optimize *optimize)
{
	const struct optimize_request *request = &optimize->request;
	char *command = next_command(request);
	struct json json = { .fp = stdout };
	struct outcome outcome = {};
	struct error err;
	int ret;

	command__catch_signals();
	ret = optimize__run(request, &outcome, &err);
	if (!ret)
		print_outcome(&outcome, request->folder, command);
	if (!ret && optimize->json) {
		json__begin_object(&json, NULL);
		outcome__json(&outcome, &json);
		json__string(&json, "output", request->folder);
		json__string(&json, "command", command);
		messages__json(request->messages, &json);
		json__end_object(&json);
	}
	outcome__exit(&outcome);
	free(command);
	if (outcome.signal) {
		pr_err("interrupted; %s is as it was", request->folder);
		return 128 + outcome.signal;
	}
	return ret ? builtin__fail(&err) : 0;
}

int cmd_optimize(int argc, const char **argv)
{
	struct messages messages = { .show = builtin__show };
	struct optimize optimize = { .request = { .folder = DEFAULT_RESULT,
						  .train_limit = 60,
						  .race_limit = 60,
						  .limit = 3600,
						  .messages = &messages,
						  .tell = tell_step } };
	struct optimize_request *request = &optimize.request;
	struct project *project = &optimize.project;
	const char *runs;
	struct error err;
	int status = 0;

	optimize__parse(&optimize, argc, argv);
	runs = request->train ?: request->bench;
	if (optimize__check_folder(request->folder, &err) ||
	    (!request->build && project__detect(project, runs ?: "", &err)))
		return builtin__fail(&err);
	request->build = request->build ?: project->build;
	request->setup = project->setup;
	if (optimize.dry_run)
		print_plan(request, optimize.json);
	else
		status = optimize__execute(&optimize);
	project__exit(project);
	vec__exit(&request->profiles);
	messages__exit(&messages);
	return status;
}
