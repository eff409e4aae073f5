// SPDX-License-Identifier: GPL-2.0
/*
 * A primal-dual interior-point method. At the optimum each node has a price, and on each arc
 * flow * (rate + price of its tail - price of its head) = events. A Newton step towards that is
 * a Laplacian system in the prices, solved by eliminating nodes, the least connected first:
 * control-flow graphs are nearly trees, so that takes about linear time.
 */
#include <math.h>
#include "util/base/hashmap.h"
#include "util/convert/infer/flow.h"

#define MAX_STEPS 100
#define TOLERANCE 1e-3
/* How much of the way to zero a flow or a slack may go in one step. */
#define STEP_TO_BOUNDARY 0.95
/* Pairs of neighbours that eliminating may join, for each node. */
#define FILL_PER_NODE 200

struct neighbour {
	u32 node, link;
};

struct node {
	VEC(struct neighbour) neighbours; /* once eliminated, those that were left then */
	u32 degree;
	bool eliminated;
	double excess, weight, price;
};

struct arc_state {
	u32 link;
	double slack, flow_step, slack_step;
};

struct flow_plan {
	struct node *nodes;
	struct arc_state *arcs;
	VEC(double) links; /* the weights between pairs of nodes */
	VEC(u32) order; /* of elimination; node 0 stays */
	VEC(u32) fills; /* for each pair of neighbours of each node in that order, their link */
	struct hashmap link_index;
};

/* Return the index of the link between nodes @a and @b, which is added if it is new. */
static u32 plan__link(struct flow_plan *plan, u32 a, u32 b)
{
	struct hashmap_entry *entry = hashmap__get(&plan->link_index, a < b ? a : b, a < b ? b : a);

	if (!entry->val) {
		vec__push(&plan->nodes[a].neighbours, { b, plan->links.nr });
		vec__push(&plan->nodes[b].neighbours, { a, plan->links.nr });
		vec__add(&plan->links);
		plan->nodes[a].degree++;
		plan->nodes[b].degree++;
		entry->val = plan->links.nr;
	}
	return entry->val - 1;
}

static int plan__eliminate(struct flow_plan *plan, u32 index, size_t max_fills)
{
	struct node *node = &plan->nodes[index];
	struct neighbour *left = node->neighbours.v;
	size_t nr = 0;

	vec__for_each(&node->neighbours, next) {
		if (plan->nodes[next->node].eliminated)
			continue;
		plan->nodes[next->node].degree--;
		left[nr++] = *next;
	}
	node->neighbours.nr = nr;
	node->eliminated = true;
	if (plan->fills.nr + nr * nr / 2 > max_fills)
		return -E2BIG;

	for (size_t i = 0; i < nr; i++)
		for (size_t j = 0; j < i; j++)
			vec__push(&plan->fills, plan__link(plan, left[i].node, left[j].node));
	vec__push(&plan->order, index);
	return 0;
}

static int network__plan(struct network *net)
{
	struct flow_plan *plan = net->plan = xcalloc(1, sizeof(*plan));
	int ret = 0;

	plan->nodes = xcalloc(net->nr_nodes, sizeof(*plan->nodes));
	plan->arcs = xcalloc(net->arcs.nr, sizeof(*plan->arcs));
	for (size_t i = 0; i < net->arcs.nr; i++)
		plan->arcs[i].link = plan__link(plan, net->arcs.v[i].from, net->arcs.v[i].to);

	for (u32 degree = 2; !ret && plan->order.nr + 1 < net->nr_nodes; degree += 1 + degree / 4)
		for (u32 i = 1; !ret && i < net->nr_nodes; i++)
			if (!plan->nodes[i].eliminated && plan->nodes[i].degree <= degree)
				ret = plan__eliminate(plan, i,
						      (size_t)net->nr_nodes * FILL_PER_NODE);
	hashmap__exit(&plan->link_index);
	return ret;
}

/* From the links' weights and the nodes' excesses to the change in each price. */
static void plan__price(struct flow_plan *plan)
{
	const u32 *fill = plan->fills.v;
	double *links = plan->links.v;

	vec__for_each(&plan->order, index) {
		struct node *node = &plan->nodes[*index];

		node->weight = 0;
		vec__for_each(&node->neighbours, next)
			node->weight += links[next->link];
		vec__for_each(&node->neighbours, next) {
			double share = links[next->link] / node->weight;

			plan->nodes[next->node].excess += share * node->excess;
			for (const struct neighbour *other = node->neighbours.v; other < next;
			     other++)
				links[*fill++] += share * links[other->link];
		}
	}
	for (size_t i = plan->order.nr; i--;) {
		struct node *node = &plan->nodes[plan->order.v[i]];
		double sum = node->excess;

		vec__for_each(&node->neighbours, next)
			sum += links[next->link] * plan->nodes[next->node].price;
		node->price = sum / node->weight;
	}
}

/* The Newton step, were each arc to have @padding more events. */
static void network__aim(struct network *net, double padding)
{
	struct flow_plan *plan = net->plan;
	struct arc_state *state = plan->arcs;

	memset(plan->links.v, 0, plan->links.nr * sizeof(*plan->links.v));
	for (u32 i = 0; i < net->nr_nodes; i++)
		plan->nodes[i].excess = 0;
	vec__for_each(&net->arcs, arc) {
		double wanted = (arc->events + padding) / state->slack;

		plan->links.v[state->link] += arc->flow / state->slack;
		plan->nodes[arc->from].excess += wanted;
		plan->nodes[arc->to].excess -= wanted;
		state++->flow_step = wanted - arc->flow;
	}
	plan__price(plan);
	state = plan->arcs;
	vec__for_each(&net->arcs, arc) {
		state->slack_step = plan->nodes[arc->from].price - plan->nodes[arc->to].price;
		state->flow_step -= arc->flow / state->slack * state->slack_step;
		state++;
	}
}

/* Go as much of the step as keeps all positive. Returns the largest relative change in the whole. */
static double network__move(struct network *net, double *fraction)
{
	double flow_fall = STEP_TO_BOUNDARY, slack_fall = STEP_TO_BOUNDARY, largest = 0;
	struct arc_state *states = net->plan->arcs;

	for (size_t i = 0; i < net->arcs.nr; i++) {
		double flow_change = states[i].flow_step / net->arcs.v[i].flow;
		double slack_change = states[i].slack_step / states[i].slack;

		flow_fall = -flow_change > flow_fall ? -flow_change : flow_fall;
		slack_fall = -slack_change > slack_fall ? -slack_change : slack_fall;
		largest = fabs(flow_change) > largest ? fabs(flow_change) : largest;
	}
	for (size_t i = 0; i < net->arcs.nr; i++) {
		net->arcs.v[i].flow += states[i].flow_step * (STEP_TO_BOUNDARY / flow_fall);
		states[i].slack += states[i].slack_step * (STEP_TO_BOUNDARY / slack_fall);
	}
	*fraction = STEP_TO_BOUNDARY / fmax(flow_fall, slack_fall);
	return largest;
}

int network__solve(struct network *net)
{
	double padding = 1, least = INFINITY;
	int ret = net->plan ? 0 : network__plan(net);

	if (ret || net->plan->order.nr + 1 < net->nr_nodes)
		return ret ?: -E2BIG;
	vec__for_each(&net->arcs, arc) {
		padding = fmax(padding, arc->events);
		least = fmin(least, arc->events);
	}
	for (size_t i = 0; i < net->arcs.nr; i++) {
		net->plan->arcs[i].slack = net->arcs.v[i].rate;
		net->arcs.v[i].flow = padding / net->arcs.v[i].rate;
	}

	/* With many events on every arc the problem is easy. They are taken away as it allows. */
	for (int step = 0; step < MAX_STEPS; step++) {
		double fraction;

		network__aim(net, padding);
		if (network__move(net, &fraction) < TOLERANCE && !padding)
			break;
		padding *= 1 - 0.9 * fraction;
		if (padding < least)
			padding = 0;
	}
	return 0;
}

void network__exit(struct network *net)
{
	struct flow_plan *plan = net->plan;

	vec__exit(&net->arcs);
	if (!plan)
		return;
	for (u32 i = 0; i < net->nr_nodes; i++)
		vec__exit(&plan->nodes[i].neighbours);
	vec__exit(&plan->links);
	vec__exit(&plan->order);
	vec__exit(&plan->fills);
	free(plan->nodes);
	free(plan->arcs);
	free(plan);
	net->plan = NULL;
}
