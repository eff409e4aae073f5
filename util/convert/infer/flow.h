/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_INFER_FLOW_H
#define AUTOFDO_UTIL_CONVERT_INFER_FLOW_H

#include <linux/types.h>
#include "util/base/vec.h"

/* This finds the most likely flow through a graph, given noisy counts on its arcs. */

/*
 * An arc on which @events were seen, where each unit of flow gives @rate of them on average.
 * Both must be above 0. A small number of events is a prior: it says that the flow is probably
 * small, and divides it evenly among arcs of which nothing else is known.
 */
struct arc {
	u32 from, to; /* different nodes */
	double events, rate;
	double flow; /* the result */
};

struct flow_plan;

/* Each arc must lie on a cycle through node 0. Start with zeros. */
struct network {
	u32 nr_nodes;
	VEC(struct arc) arcs;
	struct flow_plan *plan;
};

/*
 * Find the most likely flow among those where each node passes on what it takes in: the one
 * that minimises the sum of rate * flow - events * log(flow). Only events and rates may change
 * between calls. Returns 0, or -E2BIG for a network too tangled to solve quickly.
 */
int network__solve(struct network *net);
void network__exit(struct network *net);

#endif
