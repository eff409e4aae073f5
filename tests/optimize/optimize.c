// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "tests/tests.h"
#include "util/base/words.h"
#include "util/optimize/intercept/journal.h"
#include "util/optimize/race/race.h"
#include "util/optimize/recipe/result.h"
#include "util/toolchain/rewrite.h"

/* Published tables give 8 as the critical sum of 10 ranks at 5%, and none for fewer than 6. */
static int test__interval(void)
{
	struct interval interval;
	double ratios[10];

	for (int i = 0; i < 10; i++)
		ratios[i] = exp((1 << i) / 1024.0);
	TEST_ASSERT(!interval__estimate(&interval, ratios, 10, 0.95));
	/* The sums of two powers, in order: 2 3 4 5 6 8 9 10 12, and 1024 768 640 ... 514 513. */
	TEST_ASSERT_EQUAL(lround(2048 * log(interval.low)), 12);
	TEST_ASSERT_EQUAL(lround(2048 * log(interval.high)), 514);
	TEST_ASSERT(!interval__estimate(&interval, ratios, 6, 0.95) &&
		    interval__is_faster(&interval));
	TEST_ASSERT(!interval__estimate(&interval, ratios, 5, 0.95) &&
		    !interval__is_faster(&interval));
	return TEST_OK;
}

/* A run's time on a machine that has bursts of load. */
static double noisy_time(void)
{
	return 1 + 0.05 * drand48() + (drand48() < 0.2 ? 2 * drand48() : 0);
}

static int test__coverage(void)
{
	int missed = 0, found = 0;

	srand48(1);
	for (int try = 0; try < 2000; try++) {
		struct interval interval;
		double ratios[30];

		for (size_t i = 0; i < ARRAY_SIZE(ratios); i++)
			ratios[i] = 1.3 * noisy_time() / noisy_time();
		TEST_ASSERT(!interval__estimate(&interval, ratios, ARRAY_SIZE(ratios), 0.95));
		missed += interval.low > 1.3 || interval.high < 1.3;
		found += interval__is_faster(&interval);
	}
	printf("missed %d, found %d\n", missed, found);
	TEST_ASSERT(missed > 70 && missed < 130);
	TEST_ASSERT(found > 1000);
	return TEST_OK;
}

static int test__figure(void)
{
	static const char *const refused[] = { "", "done", "1,200", "3 of 4", "0", "-2", "1e999" };
	double figure;

	TEST_ASSERT(!race__parse_figure("run 1\np99: 1.5e3 ms\r\n\n", &figure, NULL) &&
		    figure == 1500);
	TEST_ASSERT(!race__parse_figure("10%\rx86-64 .25s", &figure, NULL) && figure == 0.25);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		TEST_ASSERT_EQUAL(race__parse_figure(refused[i], &figure, NULL), -EINVAL);
	return TEST_OK;
}

static char *random_word(void)
{
	static const char alphabet[] = "ab/. \t\\'\"#@\xc3";
	char word[8] = "";

	for (long i = 1 + lrand48() % 7; i--;)
		word[i] = alphabet[lrand48() % (sizeof(alphabet) - 1)];
	return strdup(word);
}

static char *print_manifest(struct result *result, size_t *size)
{
	char *text;
	FILE *fp = open_memstream(&text, size);

	result__print(result, fp);
	fclose(fp);
	return text;
}

/* Any names come back as they were, and no part of a manifest passes for a whole one. */
static int test__manifest(void)
{
	srand48(2);
	for (int try = 0; try < 200; try++) {
		struct result made = { .variant = variant__find("profile") }, read = {};
		struct result_profile *profile = vec__add(&made.profiles);
		struct error err;
		char *text, *part;
		size_t size;

		profile->name = strdup("app.afdo");
		TEST_ASSERT(toolchain__init(&profile->toolchain, "gcc", "12.2.0"));
		TEST_ASSERT(!vec__push(&profile->flags, random_word()));
		for (int i = 0; i < 9; i++)
			TEST_ASSERT(!vec__push(&made.entries,
					       { i % 2, random_word(), lrand48(), i < 5 }));
		text = print_manifest(&made, &size);
		part = strndup(text, lrand48() % (size - 1));
		TEST_ASSERT_EQUAL(result__parse(&read, "part", part, strlen(part), &err), -EBADMSG);
		result__exit(&read);

		TEST_ASSERT_OK(result__parse(&read, "whole", text, size, &err), &err);
		TEST_ASSERT_STR(read.profiles.v[0].flags.v[0], profile->flags.v[0]);
		TEST_ASSERT_EQUAL(read.entries.nr, made.entries.nr);
		for (size_t i = 0; i < made.entries.nr; i++) {
			TEST_ASSERT_STR(read.entries.v[i].key, made.entries.v[i].key);
			TEST_ASSERT_EQUAL(read.entries.v[i].checksum, made.entries.v[i].checksum);
			TEST_ASSERT_EQUAL(read.entries.v[i].profiles, made.entries.v[i].profiles);
		}
		result__exit(&read);
		result__exit(&made);
		free(text);
		free(part);
	}
	return TEST_OK;
}

static int test__journal(void)
{
	struct journal made = {}, read = {};
	struct error err;

	srand48(3);
	for (int i = 0; i < 100; i++) {
		struct journal_entry *entry = vec__add(&made);

		TEST_ASSERT(toolchain__init(&entry->toolchain, "clang", "19.1.7"));
		TEST_ASSERT(!vec__push(&entry->sources, random_word()));
		TEST_ASSERT(!words__add(&entry->command, WORDS("", "two\nlines")));
		entry->treatment = i % NR_TREATMENTS;
		TEST_ASSERT_OK(journal_entry__append(entry, "journal", &err), &err);
	}
	TEST_ASSERT_OK(journal__read(&read, "journal", &err), &err);
	TEST_ASSERT_EQUAL(read.nr, made.nr);
	for (size_t i = 0; i < made.nr; i++) {
		TEST_ASSERT_STR(read.v[i].sources.v[0], made.v[i].sources.v[0]);
		TEST_ASSERT_STR(read.v[i].command.v[0], "");
		TEST_ASSERT_STR(read.v[i].command.v[1], "two\nlines");
		TEST_ASSERT_EQUAL(read.v[i].treatment, made.v[i].treatment);
	}
	journal__exit(&made);
	journal__exit(&read);
	return TEST_OK;
}

/* What a call does, as text: its level, its number of sources, and its properties. */
static struct path describe(enum compiler compiler, const char *arguments)
{
	struct call call = {};
	struct error err;
	struct path text;

	test__write_file("inner", arguments, strlen(arguments));
	TEST_ASSERT_OK(call__expand(&call, compiler, WORDS("@inner"), &err), &err);
	TEST_ASSERT(!call__classify(&call, compiler, "/project"));
	text = path__format("O%c %zu%s%s%s%s", call.level, call.sources.nr,
			    call.links ? " link" : "", call.lto ? " lto" : "",
			    call.has_profile ? " own" : "", call.is_check ? " check" : "");
	if (!call.makes_code)
		text = path__format("no code");
	call__exit(&call);
	return text;
}

static int test__calls(void)
{
	static const char *const calls[][2] = {
		{ "-O3 -Os -c 'a b.c' -o x.c -MF y.c -include z.h", "Os 1" },
		{ "-O a.cc b.S c.o -flto=thin", "O1 1 link lto" },
		{ "-flto -fno-lto -Xlinker -O2 a.o", "O0 0 link" },
		{ "-O2 -x c -c a.in -x assembler b.c", "O2 1" },
		{ "-O2 -c a.c -fprofile-use=p", "O2 1 own" },
		{ "-O2 conftest.c", "O2 1 link check" },
		{ "-O2 -c CMakeFiles/CMakeScratch/T/src.c", "O2 1 check" },
		{ "-O2 -c a.S", "no code" },
		{ "-O2 -MM a.c", "no code" },
		{ "-v", "no code" },
	};
	struct call call = {};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		TEST_ASSERT_STR(describe(COMPILER_GCC, calls[i][0]).str, calls[i][1]);
	TEST_ASSERT_STR(describe(COMPILER_RUSTC, "a b.rs\n-C\nopt-level=3\n").str, "O3 1");
	TEST_ASSERT_STR(describe(COMPILER_RUSTC, "a.rs\n-O\n--emit=metadata").str, "no code");
	test__write_file("self", "@self", 5);
	TEST_ASSERT_EQUAL(call__expand(&call, COMPILER_GCC, WORDS("@self"), NULL), -ELOOP);
	call__exit(&call);
	return TEST_OK;
}

static int test__versions(void)
{
	struct toolchain toolchain;

	toolchain__parse(&toolchain, "x86_64-linux-gnu-gcc-12 (Debian 12.2.0-14) 12.2.0\n"
				     "Copyright (C) 2022 Free Software Foundation, Inc.");
	TEST_ASSERT(toolchain.compiler == COMPILER_GCC && toolchain.release == 12);
	toolchain__parse(&toolchain, "Debian clang version 19.1.7 (3~deb12u1)");
	TEST_ASSERT(toolchain.compiler == COMPILER_CLANG && toolchain.release == 19);
	toolchain__parse(&toolchain, "rustc 1.95.0 (59807616e 2026-04-14)");
	TEST_ASSERT(toolchain.compiler == COMPILER_RUSTC && toolchain.release == 95);
	toolchain__parse(&toolchain, "tcc version 0.9.27 (x86_64 Linux) 1");
	TEST_ASSERT(toolchain.compiler == COMPILER_UNKNOWN);
	return TEST_OK;
}

DEFINE_SUITE(optimize, "the parts of optimize", TEST_CASE("the interval is Wilcoxon's", interval),
	     TEST_CASE("it holds the true speed-up 19 times in 20", coverage),
	     TEST_CASE("a benchmark's own figure", figure), TEST_CASE("the manifest", manifest),
	     TEST_CASE("the journal", journal), TEST_CASE("compiler calls", calls),
	     TEST_CASE("compilers' versions", versions));
