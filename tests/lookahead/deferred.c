// SPDX-License-Identifier: GPL-2.0
#include "tests/tests.h"
#include "util/record/lookahead/sampler/deferred.h"

/* Returns the period of a run through 0x100..0x110 and 0x200..0x210, whose own is 1000. */
static u64 claim(struct deferred *deferred, u64 program, u16 first_cycles, u16 second_cycles)
{
	static const struct model_branch branches[] = { { 0x50, 0x100 },
							{ 0x110, 0x200 },
							{ 0x210, 0x50 } };
	struct queued_run run = { .tick.period = 1000, .program = program, .nr = 3 };

	deferred__claim(deferred, &run, branches, (const u16[]){ 0, first_cycles, second_cycles });
	return run.tick.period;
}

static void add(struct deferred *deferred, u64 ip, u64 period)
{
	deferred__add(deferred,
		      &(struct queued_run){ .tick.period = period, .program = 1, .start = ip });
}

static int test__claims(void)
{
	struct deferred deferred = {};

	add(&deferred, 0x111, 70000);
	add(&deferred, 0x110, 4000);
	add(&deferred, 0x100, 1000);
	add(&deferred, 0x110, 1000);
	/* Another program has other code at those addresses. */
	TEST_ASSERT_EQUAL(claim(&deferred, 2, 900, 99), 1000);
	/* A run that spends half of its time there takes up to three times its own period. */
	TEST_ASSERT_EQUAL(claim(&deferred, 1, 100, 99), 4000);
	TEST_ASSERT_EQUAL(claim(&deferred, 1, 900, 99), 4000);
	TEST_ASSERT_EQUAL(claim(&deferred, 1, 900, 99), 1000);
	deferred__exit(&deferred);
	return TEST_OK;
}

DEFINE_SUITE(lookahead_deferred, "look-ahead's deferred ticks",
	     TEST_CASE("go to the runs that pass through them", claims));
