// SPDX-License-Identifier: GPL-2.0
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include "tests/tests.h"

struct test_suite *test_suites;

void suite__register(struct test_suite *suite)
{
	struct test_suite **end = &test_suites;

	while (*end)
		end = &(*end)->next;
	*end = suite;
}

/* Not exit(): leaks from a case that ends early are no news. */
static __noreturn void end_case(int status)
{
	fflush(NULL);
	_exit(status);
}

void test__fail(const char *file, int line, const char *fmt, ...)
{
	va_list args;

	fprintf(stderr, "FAILED %s:%d: ", file, line);
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fputc('\n', stderr);
	end_case(1);
}

void test__skip(const char *reason)
{
	fflush(stdout);
	fprintf(stderr, "%s\n", reason);
	end_case(TEST_EXIT_SKIP);
}

void test__check_text(const char *file, int line, const char *val, const char *want, bool whole)
{
	if (!val || (whole ? strcmp(val, want) != 0 : !strstr(val, want)))
		test__fail(file, line, "\"%s\" %s \"%s\"", val ?: "(null)",
			   whole ? "is not" : "lacks", want);
}

void test__write_file(const char *path, const void *data, size_t size)
{
	char dir[PATH_MAX];
	FILE *fp;

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		snprintf(dir, sizeof(dir), "%.*s", (int)(slash - path), path);
		mkdir(dir, 0777);
	}
	fp = fopen(path, "w");
	TEST_ASSERT(fp && (!size || fwrite(data, size, 1, fp) == 1) && !fclose(fp));
}

int test__result(int wait_status)
{
	if (WIFSIGNALED(wait_status))
		fprintf(stderr, "killed: %s\n", strsignal(WTERMSIG(wait_status)));
	if (WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == TEST_EXIT_SKIP)
		return TEST_SKIP;
	return wait_status ? TEST_FAIL : TEST_OK;
}

static int remove_entry(const char *path, const struct stat *st __maybe_unused,
			int type __maybe_unused, struct FTW *ftw __maybe_unused)
{
	return remove(path);
}

int test_case__run(const struct test_case *test)
{
	char scratch[PATH_MAX];
	int status = 1 << 8;
	pid_t pid;

	snprintf(scratch, sizeof(scratch), "%s/autofdo-test.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(scratch)) {
		perror(scratch);
		return TEST_FAIL;
	}
	fflush(NULL);
	pid = fork();
	if (!pid) {
		int result = chdir(scratch) ? TEST_FAIL : test->run();

		exit(result == TEST_SKIP ? TEST_EXIT_SKIP : result != TEST_OK);
	}
	if (pid > 0)
		waitpid(pid, &status, 0);
	nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return test__result(status);
}
