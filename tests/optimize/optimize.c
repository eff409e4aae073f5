// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "tests/tests.h"
#include "util/base/words.h"
#include "util/optimize/intercept/journal.h"
#include "util/optimize/race/race.h"

/* Published tables give 8 as the critical sum of 10 ranks at 5%, and none for fewer than 6. */
static int test__interval(void)
{
	struct interval interval;
	double ratios[10];

	for (int i = 0; i < 10; i++)
		ratios[i] = exp((1 << i) / 1024.0);
	interval__estimate(&interval, ratios, 10, 0.95);
	/* The sums of two powers, in order: 2 3 4 5 6 8 9 10 12, and 1024 768 640 ... 514 513. */
	TEST_ASSERT_EQUAL(lround(2048 * log(interval.low)), 12);
	TEST_ASSERT_EQUAL(lround(2048 * log(interval.high)), 514);
	interval__estimate(&interval, ratios, 6, 0.95);
	TEST_ASSERT(interval__is_faster(&interval));
	interval__estimate(&interval, ratios, 5, 0.95);
	TEST_ASSERT(!interval__is_faster(&interval));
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
		interval__estimate(&interval, ratios, ARRAY_SIZE(ratios), 0.95);
		missed += interval.low > 1.3 || interval.high < 1.3;
		found += interval__is_faster(&interval);
	}
	printf("missed %d, found %d\n", missed, found);
	TEST_ASSERT(missed > 70 && missed < 130);
	TEST_ASSERT(found > 1000);
	return TEST_OK;
}

/* Of 2,000 races of four pairs, how many call a build of this @speedup slower. */
static int nr_called_slower(double speedup)
{
	int nr = 0;

	for (int try = 0; try < 2000; try++) {
		struct interval interval;
		double ratios[4];

		for (size_t i = 0; i < ARRAY_SIZE(ratios); i++)
			ratios[i] = speedup * noisy_time() / noisy_time();
		interval__estimate(&interval, ratios, ARRAY_SIZE(ratios), 0.998);
		nr += interval__is_slower(&interval);
	}
	return nr;
}

static int test__few_pairs(void)
{
	srand48(1);
	TEST_ASSERT(nr_called_slower(1) <= 20);
	TEST_ASSERT(nr_called_slower(0.1) > 1500);
	return TEST_OK;
}

static int test__figure(void)
{
	static const char *const refused[] = { "", "done", "1,200", "3 of 4", "0", "-2", "1e999" };
	double figure;

	TEST_ASSERT(bench__parse_figure("run 1\np99: 1.5e3 ms\r\n\n", &figure, NULL) &&
		    figure == 1500);
	TEST_ASSERT(bench__parse_figure("10%\rx86-64 .25s", &figure, NULL) && figure == 0.25);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		TEST_ASSERT(!bench__parse_figure(refused[i], &figure, NULL));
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

static int test__journal(void)
{
	struct journal made = {}, read = {};
	struct error err;

	srand48(3);
	for (int i = 0; i < 100; i++) {
		struct journal_entry *entry = vec__add(&made);

		TEST_ASSERT(toolchain__init(&entry->toolchain, "clang", "19.1.7"));
		vec__push(&entry->sources, random_word());
		words__add(&entry->command, WORDS("", "two\nlines"));
		entry->outcome = i % NR_RESOLVED;
		TEST_ASSERT_OK(journal_entry__append(entry, "journal", &err), &err);
	}
	TEST_ASSERT_OK(journal__read(&read, "journal", &err), &err);
	TEST_ASSERT_EQUAL(read.nr, made.nr);
	for (size_t i = 0; i < made.nr; i++) {
		TEST_ASSERT_STR(read.v[i].sources.v[0], made.v[i].sources.v[0]);
		TEST_ASSERT_STR(read.v[i].command.v[0], "");
		TEST_ASSERT_STR(read.v[i].command.v[1], "two\nlines");
		TEST_ASSERT_EQUAL(read.v[i].outcome, made.v[i].outcome);
	}
	journal__exit(&made);
	journal__exit(&read);
	return TEST_OK;
}

DEFINE_SUITE(optimize, "the parts of optimize", TEST_CASE("the interval is Wilcoxon's", interval),
	     TEST_CASE("it holds the true speed-up 19 times in 20", coverage),
	     TEST_CASE("a few pairs seldom call an equal build slower", few_pairs),
	     TEST_CASE("a benchmark's own figure", figure), TEST_CASE("the journal", journal));
