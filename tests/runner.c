// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the C suites and the scripts in tests/shell, several at a time, and reports as `perf test`
 * does. As there, a test whose description ends in "(exclusive)" runs alone, after the others.
 */
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include "builtin/builtin.h"
#include "tests/tests.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/vec.h"

/* A test that runs this long has hung. */
#define TIME_LIMIT_SECONDS 900

/* One case of a C suite, or one script. */
struct job {
	char label[32], desc[256];
	const struct test_case *test;
	const char *script;
	bool exclusive, done;
	pid_t pid;
	int log; /* its output */
	int case_results; /* what test_case() in common.sh writes */
	u64 start, duration;
	int result;
};

struct runner {
	const char **filters;
	const char *only; /* the one script to run */
	bool list, c_only;
	int max_running, running;
	int number;
	VEC(struct job) jobs;
	size_t reported; /* The jobs before this one have been printed. */
	int passed, failed, skipped;
};

static bool runner__wants(const struct runner *runner, const char *desc, const char *name)
{
	for (const char **filter = runner->filters; *filter; filter++) {
		char *end;
		long number = strtol(*filter, &end, 10);

		if (*end ? strcasestr(desc, *filter) || strcasestr(name, *filter) :
			   number == runner->number)
			return true;
	}
	return !*runner->filters;
}

/*
 * A job has a session of its own. With autogroup its programs then weigh as much as a recorder's
 * session does, at whatever priority we were started.
 */
static void job__start(struct job *job)
{
	char path[64];

	job->start = clock__now();
	job->log = memfd_create("log", MFD_CLOEXEC);
	job->case_results = memfd_create("case-results", MFD_CLOEXEC);
	/* Scripts append to this file by its name, so that their programs inherit no descriptor. */
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), job->case_results);
	job->pid = job->log < 0 || job->case_results < 0 ? -1 : fork();
	if (job->pid < 0) {
		pr_err("cannot start a test: %m");
		exit(1);
	}
	if (job->pid)
		return;
	setsid();
	alarm(TIME_LIMIT_SECONDS);
	setenv("PERF_AUTOFDO_CASE_RESULTS", path, 1);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(job->log, STDOUT_FILENO);
	dup2(job->log, STDERR_FILENO);
	if (job->test)
		_exit(-test_case__run(job->test));
	execl(job->script, job->script, NULL);
	perror(job->script);
	_exit(1);
}

static void print_title(const char *label, const char *desc, const char *end)
{
	printf("%6s: %-76s%s", label, desc, end);
	fflush(stdout);
}

static void print_result(int result, const char *skip_reason)
{
	if (result == TEST_SKIP)
		printf("Skip (%s)", skip_reason);
	else
		fputs(result == TEST_OK ? "Ok" : "FAILED!", stdout);
}

static void runner__count(struct runner *runner, int result)
{
	runner->passed += result == TEST_OK;
	runner->failed += result == TEST_FAIL;
	runner->skipped += result == TEST_SKIP;
}

/*
 * Print and count a script's named cases. Each line of @lines has a case's exit status, its name
 * and its reason for skipping, with tabs between them. Returns whether the cases account for the
 * script's result, which then need not be counted again.
 */
static bool runner__report_cases(struct runner *runner, const struct job *job, char *lines)
{
	int number = 0, failed_before = runner->failed, result = job->result;
	char label[48], desc[256];

	for (char *line; (line = strsep(&lines, "\n")) && *line;) {
		int status = strtol(strsep(&line, "\t"), NULL, 10);
		int case_result = test__result(W_EXITCODE(status, 0));

		snprintf(label, sizeof(label), "%s.%d", job->label, ++number);
		snprintf(desc, sizeof(desc), "  %s", strsep(&line, "\t") ?: "");
		print_title(label, desc, " : ");
		print_result(case_result, line ?: "");
		putchar('\n');
		runner__count(runner, case_result);
	}
	return result == TEST_OK ? number : result == TEST_FAIL && runner->failed > failed_before;
}

static void runner__report(struct runner *runner, const struct job *job)
{
	char *output = file__read_text("/dev/fd/%d", job->log);
	char *cases = file__read_text("/dev/fd/%d", job->case_results);
	const char *last = output ? strrchr(output, '\n') : NULL;

	print_title(job->label, job->desc, " : ");
	print_result(job->result, last ? last + 1 : output ?: "");
	if (job->result != TEST_SKIP && job->duration >= 5 * NSEC_PER_SEC)
		printf(" (%.0f s)", job->duration / 1e9);
	putchar('\n');
	if (!runner__report_cases(runner, job, cases))
		runner__count(runner, job->result);
	if (output && *output && (verbose || job->result == TEST_FAIL))
		puts(output);
	fflush(stdout);
	free(cases);
	free(output);
	close(job->log);
	close(job->case_results);
}

/* Wait until at most @running jobs are left. Results are printed in the order of the list. */
static void runner__wait(struct runner *runner, int running)
{
	while (runner->running > running) {
		int status;
		pid_t pid = wait(&status);

		vec__for_each(&runner->jobs, job) {
			if (job->done || job->pid != pid)
				continue;
			kill(-pid, SIGKILL);
			job->done = true;
			job->result = test__result(status);
			job->duration = clock__now() - job->start;
			runner->running--;
		}
		while (runner->reported < runner->jobs.nr && runner->jobs.v[runner->reported].done)
			runner__report(runner, &runner->jobs.v[runner->reported++]);
	}
}

static void runner__run(struct runner *runner, const struct job *job)
{
	if (runner->list) {
		print_title(job->label, job->desc, "\n");
		return;
	}
	runner__wait(runner, job->exclusive ? 0 : max(runner->max_running, 1) - 1);
	vec__push(&runner->jobs, *job);
	job__start(&runner->jobs.v[runner->jobs.nr - 1]);
	runner->running++;
}

static void runner__suite(struct runner *runner, const struct test_suite *suite)
{
	runner->number++;
	for (int i = 0; suite->cases[i].run; i++) {
		struct job job = { .test = &suite->cases[i] };

		snprintf(job.label, sizeof(job.label), "%d.%d", runner->number, i + 1);
		snprintf(job.desc, sizeof(job.desc), "%s: %s", suite->desc, job.test->desc);
		if (runner__wants(runner, job.desc, job.label))
			runner__run(runner, &job);
	}
}

/* Run those of @scripts that are @exclusive. As in perf, a script's second line describes it. */
static void runner__scripts(struct runner *runner, const glob_t *scripts, bool exclusive)
{
	for (size_t i = 0; i < scripts->gl_pathc; i++) {
		struct job job = { .script = scripts->gl_pathv[i], .exclusive = exclusive };
		char *text = file__read_text("%s", job.script);

		if (!text || sscanf(text, "%*[^\n]\n# %255[^\n]", job.desc) != 1)
			snprintf(job.desc, sizeof(job.desc), "%s", job.script);
		free(text);
		if (exclusive != !!strstr(job.desc, "(exclusive)"))
			continue;
		snprintf(job.label, sizeof(job.label), "%d", ++runner->number);
		if (runner__wants(runner, job.desc, strrchr(job.script, '/') + 1))
			runner__run(runner, &job);
	}
}

int main(int argc, const char **argv)
{
	static const char *const usage[] = { "perf-autofdo-test [OPTIONS] [WORD|NUMBER]...", NULL };
	struct runner runner = { .filters = argv, .max_running = sysconf(_SC_NPROCESSORS_ONLN) };
	const struct option options[] = {
		OPT_INCR('v', "verbose", &verbose, "show the output of tests that pass too"),
		OPT_BOOLEAN('l', "list", &runner.list, "list the tests"),
		OPT_INTEGER('j', "jobs", &runner.max_running, "run this many tests at a time"),
		OPT_BOOLEAN('c', "c-only", &runner.c_only, "leave out the shell tests"),
		OPT_STRING('s', "script", &runner.only, "file",
			   "run only this script, such as tests/guest/x86.sh"),
		OPT_END(),
	};
	char *self = realpath("/proc/self/exe", NULL);
	glob_t scripts = {};

	parse_options(argc, argv, options, usage, 0);
	if (self)
		setenv("PERF_AUTOFDO_BUILD", dirname(self), 0);
	free(self);

	suite__for_each(suite)
		if (!runner.only)
			runner__suite(&runner, suite);
	if (!runner.c_only && glob(runner.only ?: "tests/shell/*.sh", 0, NULL, &scripts)) {
		pr_err("no %s here; run this from the project's root",
		       runner.only ?: "tests/shell");
		runner.failed++;
	}
	runner__scripts(&runner, &scripts, false);
	runner__scripts(&runner, &scripts, true);
	runner__wait(&runner, 0);
	vec__exit(&runner.jobs);
	globfree(&scripts);

	if (runner.list)
		return 0;
	printf("%d passed, %d failed, %d skipped\n", runner.passed, runner.failed, runner.skipped);
	return runner.failed || !(runner.passed + runner.skipped);
}
