// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "tests/tests.h"
#include "util/convert/infer/flow.h"

static void add(struct network *net, u32 from, u32 to, double events, double rate)
{
	vec__push(&net->arcs, { from, to, events, rate, 0 });
}

static bool near(double val, double expected)
{
	return fabs(val - expected) <= 0.01 * expected;
}

/* Arcs in a row pool their evidence, and what is left of a flow goes the unsampled way. */
static int test__diamond(void)
{
	struct network net = { .nr_nodes = 4 };

	add(&net, 0, 1, 900, 10);
	add(&net, 1, 2, 300, 10);
	add(&net, 1, 2, 1e-3, 1e-3);
	add(&net, 2, 3, 1400, 10);
	add(&net, 3, 0, 700, 10);
	TEST_ASSERT_EQUAL(network__solve(&net), 0);
	TEST_ASSERT(near(net.arcs.v[0].flow, 100) && near(net.arcs.v[4].flow, 100));
	TEST_ASSERT(near(net.arcs.v[1].flow, 30) && near(net.arcs.v[2].flow, 70));
	network__exit(&net);
	return TEST_OK;
}

/* Evidence made from a true flow, whose loops differ a millionfold, gives that flow back. */
static int test__random_loops(void)
{
	unsigned int seed = 1;

	for (int trial = 0; trial < 50; trial++) {
		struct network net = { .nr_nodes = 2 + rand_r(&seed) % 300 };
		u32 nr = net.nr_nodes;

		for (u32 i = 0; i < nr; i++)
			add(&net, i, (i + 1) % nr, 1, 1);
		for (u32 i = 0; i < nr / 4; i++) {
			u32 head = rand_r(&seed) % (nr - 1), length = 1 + rand_r(&seed) % 20;
			u32 tail = min(head + length, nr - 1);
			double turns = pow(10, rand_r(&seed) % 7);

			add(&net, tail, head, turns, 1);
			for (u32 j = head; j < tail; j++)
				net.arcs.v[j].events += turns;
		}
		TEST_ASSERT_EQUAL(network__solve(&net), 0);
		vec__for_each(&net.arcs, arc)
			TEST_ASSERT(near(arc->flow, arc->events));
		network__exit(&net);
	}
	return TEST_OK;
}

/* Evidence that contradicts itself still gives a flow. */
static int test__conserved(void)
{
	struct network net = { .nr_nodes = 200 };
	double in[200] = {}, out[200] = {};
	unsigned int seed = 2;

	for (u32 i = 0; i < net.nr_nodes; i++) {
		add(&net, i, (i + 1) % net.nr_nodes, 0.01 + rand_r(&seed) % 1000,
		    1 + rand_r(&seed) % 20);
		add(&net, i, (i + 195 + rand_r(&seed) % 2 * 8) % net.nr_nodes, 0.01, 0.05);
	}
	TEST_ASSERT_EQUAL(network__solve(&net), 0);
	vec__for_each(&net.arcs, arc) {
		out[arc->from] += arc->flow;
		in[arc->to] += arc->flow;
	}
	for (u32 i = 0; i < net.nr_nodes; i++)
		TEST_ASSERT(in[i] > 0 && near(in[i], out[i]));
	network__exit(&net);
	return TEST_OK;
}

static int test__tangled(void)
{
	struct network net = { .nr_nodes = 3000 };
	unsigned int seed = 3;

	for (u32 i = 0; i < 4 * net.nr_nodes; i++)
		add(&net, i % net.nr_nodes, (i + 1 + rand_r(&seed) % 2000) % net.nr_nodes, 1, 1);
	TEST_ASSERT_EQUAL(network__solve(&net), -E2BIG);
	TEST_ASSERT_EQUAL(network__solve(&net), -E2BIG);
	network__exit(&net);
	return TEST_OK;
}

DEFINE_SUITE(flow, "most likely flow", TEST_CASE("a diamond", diamond),
	     TEST_CASE("random loops", random_loops), TEST_CASE("is conserved", conserved),
	     TEST_CASE("a tangled graph is refused", tangled));
