// SPDX-License-Identifier: GPL-2.0
/* The throttle, on a made-up program and a made-up clock. */
#include "tests/tests.h"
#include "util/base/clock.h"
#include "util/record/lookahead/sampler/throttle.h"

#define TICK_NS (5 * NSEC_PER_MSEC)
#define BRANCH_BYTES 24

struct recording_model {
	struct budget budget;
	struct throttle throttle;
	struct spacing spacing;
	u64 served, bytes;
};

/* Returns the share of @seconds that runs take, each costing @cost ns and finding @novelty. */
static double record(struct recording_model *model, u64 seconds, u64 cost, double novelty)
{
	u64 spent = 0;

	if (!model->served)
		throttle__init(&model->throttle, &model->budget);
	for (u64 time = 0; time < seconds * NSEC_PER_SEC; time += TICK_NS) {
		model->served += TICK_NS;
		model->spacing.elapsed += TICK_NS;
		throttle__update(&model->throttle, model->served);
		if (spacing__wait(&model->spacing, &model->budget))
			continue;
		spacing__charge(&model->spacing, &model->budget, cost, 2720);
		throttle__add_run(&model->throttle, 2720, novelty);
		spent += cost;
		model->bytes += 2720 * BRANCH_BYTES;
	}
	return (double)spent / (seconds * NSEC_PER_SEC);
}

static int test__bounds(void)
{
	struct recording_model dear = {}, cheap = {};

	/* Even if the counts never settle. */
	TEST_ASSERT(record(&dear, 60, 900 * NSEC_PER_USEC, 1) < 0.0105);
	record(&dear, 70, 900 * NSEC_PER_USEC, 1);
	TEST_ASSERT(record(&dear, 60, 900 * NSEC_PER_USEC, 1) < 0.006);
	record(&cheap, 60, 50 * NSEC_PER_USEC, 1);
	TEST_ASSERT(cheap.bytes > 130e6 && cheap.bytes < 150e6);
	return TEST_OK;
}

static int test__backs_off(void)
{
	const u64 cost = 900 * NSEC_PER_USEC;
	struct recording_model model = {};
	double first = record(&model, 3, cost, 0.5);

	TEST_ASSERT(first > 0.0095 && first < 0.012);
	record(&model, 400, cost, 0);
	TEST_ASSERT(record(&model, 30, cost, 0) < 0.004);
	/* New code. */
	TEST_ASSERT(record(&model, 3, cost, 0.5) > 0.008);
	return TEST_OK;
}

DEFINE_SUITE(lookahead_throttle, "look-ahead's throttle",
	     TEST_CASE("bounds a minute's cost and size", bounds),
	     TEST_CASE("backs off, and comes back for new code", backs_off));
