// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <signal.h>
#include "builtin/builtin.h"
#include "builtin/mem.h"
#include "scripts/in-tree/autofdo.h"
#include "tests/tests.h"
#include "util/record/events/vendor-events.h"

static int run(int (*cmd)(int, const char **), int argc, const char **argv)
{
	static char this_perf[PATH_MAX];
	sigset_t winch;

	/* perf has blocked it, which a workload would inherit. */
	sigemptyset(&winch);
	sigaddset(&winch, SIGWINCH);
	sigprocmask(SIG_UNBLOCK, &winch, NULL);
	if (realpath("/proc/self/exe", this_perf))
		vendor_events__set_perf(this_perf);
	return builtin__run(cmd, argc, argv);
}

int autofdo__main(int argc, const char **argv)
{
	return run(cmd_autofdo, argc, argv);
}

int autofdo__record(int argc, const char **argv)
{
	return run(cmd_record, argc, argv);
}

int autofdo__mem_record_fix(int argc, const char **argv)
{
	return run(cmd_mem_record_fix, argc, argv);
}

int autofdo__mem(int argc, const char **argv, int (*perf_mem)(int, const char **),
		 int (*perf_record)(int, const char **))
{
	const char **record_argv;
	int ret = mem__perf_record_args(argv, &record_argv);

	if (ret == MEM_FAILED)
		return 1;
	if (ret == MEM_OWN_RECORDER)
		return autofdo__mem_record_fix(argc, argv);
	return ret == MEM_LEFT_TO_PERF ? perf_mem(argc, argv) : perf_record(ret, record_argv);
}

static const struct test_suite *suite_at(int index)
{
	suite__for_each(suite)
		if (!index--)
			return suite;
	return NULL;
}

const char *autofdo__test_name(int suite, int test)
{
	const struct test_suite *found = suite_at(suite);

	if (!found)
		return NULL;
	return test < 0 ? found->desc : found->cases[test].desc;
}

int autofdo__test_run(int suite, int test)
{
	const struct test_suite *found = suite_at(suite);

	return found ? test_case__run(&found->cases[test]) : TEST_FAIL;
}
