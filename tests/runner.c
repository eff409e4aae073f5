// SPDX-License-Identifier: GPL-2.0
/* Runs the C suites, then the scripts in tests/shell, and reports as `perf test` does. */
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include "builtin/builtin.h"
#include "tests/tests.h"
#include "util/base/clock.h"
#include "util/base/file.h"

/* A test that runs this long has hung. */
#define TIME_LIMIT_SECONDS 900

struct runner {
	const char **filters;
	bool list, c_only;
	int number;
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
 * Run a case or a script with its output in @log, and in a session of its own. With autogroup its
 * programs then weigh as much as a recorder's session does, at whatever priority we were started.
 */
static int run_logged(const struct test_case *test, const char *script, int log)
{
	pid_t pid = fork();
	int status;

	if (pid < 0)
		return TEST_FAIL;
	if (!pid) {
		setsid();
		alarm(TIME_LIMIT_SECONDS);
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(log, STDOUT_FILENO);
		dup2(log, STDERR_FILENO);
		close(log);
		if (test)
			_exit(-test_case__run(test));
		execl(script, script, NULL);
		perror(script);
		_exit(1);
	}
	waitpid(pid, &status, 0);
	kill(-pid, SIGKILL);
	return test__result(status);
}

static void runner__run(struct runner *runner, const char *label, const char *desc,
			const struct test_case *test, const char *script)
{
	u64 start = clock__now();
	const char *last;
	char *output;
	FILE *log;
	int result;

	printf("%6s: %-76s%s", label, desc, runner->list ? "\n" : " : ");
	fflush(stdout);
	if (runner->list)
		return;

	log = tmpfile();
	result = log ? run_logged(test, script, fileno(log)) : TEST_FAIL;
	output = log ? file__read_text("/dev/fd/%d", fileno(log)) : NULL;
	last = output ? strrchr(output, '\n') : NULL;
	if (result == TEST_SKIP) {
		printf("Skip (%s)\n", last ? last + 1 : output ?: "");
		runner->skipped++;
	} else {
		printf("%s", result == TEST_OK ? "Ok" : "FAILED!");
		if (clock__now() - start >= 5 * NSEC_PER_SEC)
			printf(" (%.0f s)", (clock__now() - start) / 1e9);
		putchar('\n');
		++*(result == TEST_OK ? &runner->passed : &runner->failed);
	}
	if (output && *output && (verbose || result == TEST_FAIL))
		puts(output);
	free(output);
	if (log)
		fclose(log);
}

static void runner__suite(struct runner *runner, const struct test_suite *suite)
{
	char label[32], desc[256];

	runner->number++;
	for (int i = 0; suite->cases[i].run; i++) {
		snprintf(label, sizeof(label), "%d.%d", runner->number, i + 1);
		snprintf(desc, sizeof(desc), "%s: %s", suite->desc, suite->cases[i].desc);
		if (runner__wants(runner, desc, label))
			runner__run(runner, label, desc, &suite->cases[i], NULL);
	}
}

/* As in perf, a script's second line describes it. */
static void runner__script(struct runner *runner, const char *path)
{
	char label[32], desc[256] = "", *text = file__read_text("%s", path);

	if (text)
		sscanf(text, "%*[^\n]\n# %255[^\n]", desc);
	free(text);
	snprintf(label, sizeof(label), "%d", ++runner->number);
	if (runner__wants(runner, desc, strrchr(path, '/') + 1))
		runner__run(runner, label, *desc ? desc : path, NULL, path);
}

int main(int argc, const char **argv)
{
	static const char *const usage[] = { "perf-autofdo-test [OPTIONS] [WORD|NUMBER]...", NULL };
	struct runner runner = { .filters = argv };
	const struct option options[] = {
		OPT_INCR('v', "verbose", &verbose, "show the output of tests that pass too"),
		OPT_BOOLEAN('l', "list", &runner.list, "list the tests"),
		OPT_BOOLEAN('c', "c-only", &runner.c_only, "leave out the shell tests"),
		OPT_END(),
	};
	char *self = realpath("/proc/self/exe", NULL);
	glob_t scripts = {};

	parse_options(argc, argv, options, usage, 0);
	if (self)
		setenv("PERF_AUTOFDO_BUILD", dirname(self), 0);
	free(self);

	suite__for_each(suite)
		runner__suite(&runner, suite);
	if (!runner.c_only && glob("tests/shell/*.sh", 0, NULL, &scripts)) {
		pr_err("no tests/shell here; run this from the project's root");
		runner.failed++;
	}
	for (size_t i = 0; i < scripts.gl_pathc; i++)
		runner__script(&runner, scripts.gl_pathv[i]);
	globfree(&scripts);

	if (runner.list)
		return 0;
	printf("%d passed, %d failed, %d skipped\n", runner.passed, runner.failed, runner.skipped);
	return runner.failed || !(runner.passed + runner.skipped);
}
