// SPDX-License-Identifier: GPL-2.0
#include "util/record/stat/verdict.h"

/* The share of slots from which top-down analysis usually calls the front end a bottleneck. */
#define FRONTEND_BOUND 0.2

struct frontend_verdict counters__frontend_verdict(const struct counters *counters)
{
	struct frontend_verdict verdict = {};
	struct topdown shares;

	if (counters__topdown(counters, &shares)) {
		verdict.share = shares.frontend;
		verdict.bound = shares.frontend >= FRONTEND_BOUND;
	} else if (counters->topdowns.nr) {
		verdict.unknown = "the top-down events were not counted";
	} else {
		verdict.unknown = "this machine has no top-down events";
	}
	return verdict;
}
