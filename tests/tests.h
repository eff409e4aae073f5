/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_TESTS_TESTS_H
#define AUTOFDO_TESTS_TESTS_H

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include "util/base/error.h"

/*
 * C suites. Each case runs in a process of its own, in an empty scratch folder.
 * What it prints is shown if it fails; if it skips, its last line is the reason.
 *
 *	static int test__sum(void) { TEST_ASSERT_EQUAL(1 + 1, 2); return TEST_OK; }
 *	DEFINE_SUITE(arithmetic, "arithmetic", TEST_CASE("sums", sum));
 */
enum {
	TEST_OK = 0,
	TEST_FAIL = -1,
	TEST_SKIP = -2
};

struct test_case {
	const char *desc;
	int (*run)(void);
};

struct test_suite {
	const char *desc;
	const struct test_case *cases; /* ends with an empty one */
	struct test_suite *next;
};

#define TEST_CASE(description, name)                     \
	{                                                \
		.desc = description, .run = test__##name \
	}

#define DEFINE_SUITE(name, description, ...)                                        \
	static const struct test_case cases__##name[] = { __VA_ARGS__, {} };        \
	static struct test_suite suite__##name;                                     \
	static __attribute__((constructor)) void register__##name(void)             \
	{                                                                           \
		suite__register(&suite__##name);                                    \
	}                                                                           \
	static struct test_suite suite__##name = { .desc = "autofdo: " description, \
						   .cases = cases__##name }

/* These end the case at once, also from a helper function. */
void test__fail(const char *file, int line, const char *fmt, ...) __printf(3, 4) __noreturn;
void test__skip(const char *reason) __noreturn;

#define TEST_ASSERT(cond) ((cond) ? (void)0 : test__fail(__FILE__, __LINE__, "%s", #cond))

#define TEST_ASSERT_EQUAL(val, expected)                                                       \
	do {                                                                                   \
		long long __val = (val), __expected = (expected);                              \
		if (__val != __expected)                                                       \
			test__fail(__FILE__, __LINE__, "%s is %lld (%#llx), not %lld (%#llx)", \
				   #val, __val, __val, __expected, __expected);                \
	} while (0)

#define TEST_ASSERT_STR(val, expected) test__check_text(__FILE__, __LINE__, val, expected, true)
#define TEST_ASSERT_HAS(val, part) test__check_text(__FILE__, __LINE__, val, part, false)
void test__check_text(const char *file, int line, const char *val, const char *want, bool whole);

/* @call must return 0; else the case fails with the message in @err. */
#define TEST_ASSERT_OK(call, err) \
	((call) ? test__fail(__FILE__, __LINE__, "%s: %s", #call, (err)->msg) : (void)0)

/* Create @path, and the folders above it, holding @size bytes of @data. */
void test__write_file(const char *path, const void *data, size_t size);

/* For runners. */
extern struct test_suite *test_suites;
#define suite__for_each(suite) \
	for (struct test_suite *suite = test_suites; suite; suite = suite->next)
void suite__register(struct test_suite *suite);
/* Run a case in a process of its own; returns TEST_OK, TEST_FAIL or TEST_SKIP. */
int test_case__run(const struct test_case *test);

/* How a test's process reports, as perf's shell tests do. */
#define TEST_EXIT_SKIP 2
int test__result(int wait_status);

#endif
