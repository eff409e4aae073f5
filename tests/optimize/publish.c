// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>
#include "tests/tests.h"
#include "util/optimize/recipe/result.h"

/* The writer is killed at every so many of its stops, and watched at all of them. */
#define KILL_STEP 7

/* Write a result in the folder @name, whose files all hold that name. Returns its stamp. */
static u32 make_result(const char *name)
{
	struct result result = { .variant = variant__find("profile") };
	struct error err;
	u32 stamp;

	TEST_ASSERT_OK(path__make_folder(name, &err), &err);
	for (int i = 0; i < 2; i++) {
		struct result_profile *profile = vec__add(&result.profiles);

		profile->name = xasprintf("%s.pprof", i ? name : "both");
		toolchain__init(&profile->toolchain, "go", "1.26");
		test__write_file(result__path(name, profile->name).str, name, strlen(name));
	}
	test__write_file(result__path(name, MEASUREMENT).str, name, strlen(name));
	TEST_ASSERT_OK(result__write(&result, name, &err), &err);
	TEST_ASSERT_OK(result__stamp(&result, name, &stamp, &err), &err);
	result__exit(&result);
	return stamp;
}

/* The stamp of the result in @folder, which must be whole. */
static u32 read_stamp(const char *folder)
{
	struct result result = {};
	struct error err;
	u32 stamp;

	TEST_ASSERT_OK(result__read(&result, folder, &err), &err);
	TEST_ASSERT_OK(result__stamp(&result, folder, &stamp, &err), &err);
	TEST_ASSERT_EQUAL(result.files.nr, 3);
	TEST_ASSERT(!result__find_changed(&result, folder));
	result__exit(&result);
	return stamp;
}

/* Publish "new" in a child, and kill that at its stop @last. Returns false if it finished before. */
static bool publish_until(int last, u32 old, u32 new)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0))
			_exit(1);
		raise(SIGSTOP);
		_exit(!!result__publish("new", "kept", NULL));
	}
	for (int stop = 0; waitpid(pid, &status, 0) == pid && WIFSTOPPED(status); stop++) {
		if (stop > last - KILL_STEP) {
			u32 stamp = read_stamp("kept");

			TEST_ASSERT(stamp == old || stamp == new);
		}
		if (stop == last)
			kill(pid, SIGKILL);
		else
			ptrace(PTRACE_SYSCALL, pid, 0, 0);
	}
	TEST_ASSERT(!status || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
	return status;
}

static int test__killed(void)
{
	u32 old = make_result("old"), new = make_result("new");
	struct error err;
	int last = 0;

	TEST_ASSERT(old != new);
	do {
		TEST_ASSERT_OK(result__publish("old", "kept", &err), &err);
		TEST_ASSERT_EQUAL(read_stamp("kept"), old);
		TEST_ASSERT(!path__exists("kept/new.pprof") && !path__exists("kept/.pending") &&
			    !path__exists("kept/.staged"));
		last += KILL_STEP;
	} while (publish_until(last, old, new));
	TEST_ASSERT(last > 100);
	TEST_ASSERT_EQUAL(read_stamp("kept"), new);
	TEST_ASSERT(!path__exists("kept/old.pprof"));
	return TEST_OK;
}

static int test__links(void)
{
	static const char *const names[] = { ".staged", ".pending", "both.pprof", MEASUREMENT };
	u32 stamp = make_result("new"), other = make_result("other");
	struct result result = {};
	struct error err;

	TEST_ASSERT_OK(path__make_folder("kept", &err), &err);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		TEST_ASSERT(!symlink(path__format("../other/%s", i < 2 ? "" : names[i]).str,
				     path__format("kept/%s", names[i]).str));
	TEST_ASSERT_OK(result__publish("new", "kept", &err), &err);
	TEST_ASSERT_EQUAL(read_stamp("kept"), stamp);
	TEST_ASSERT(!symlink("other", "link"));
	TEST_ASSERT_EQUAL(result__publish("new", "link", &err), -ELOOP);
	TEST_ASSERT_EQUAL(read_stamp("other"), other);

	TEST_ASSERT(!unlink("kept/new.pprof") && !symlink("../new/new.pprof", "kept/new.pprof"));
	TEST_ASSERT_OK(result__read(&result, "kept", &err), &err);
	TEST_ASSERT_EQUAL(result__stamp(&result, "kept", &stamp, &err), -EINVAL);
	result__exit(&result);
	TEST_ASSERT(!unlink("kept/" MANIFEST) && !symlink("../new/" MANIFEST, "kept/" MANIFEST));
	TEST_ASSERT_EQUAL(result__read(&result, "kept", &err), -EINVAL);
	return TEST_OK;
}

DEFINE_SUITE(publish, "a result's folder",
	     TEST_CASE("it is whole wherever its writer is killed", killed),
	     TEST_CASE("no link in it is followed", links));
