// SPDX-License-Identifier: GPL-2.0
#include "util/count/pace.h"

/*
 * Time is estimated in bytes of straight code. A branch that the last few did not foretell
 * costs a misprediction, and often leads to code and data that are not in the cache.
 */
#define BRANCH_COST 40
#define SURPRISE_COST 500
#define MAX_RUN_COST 4096
/* Lest a sample that ended after a handful of branches give those a whole period's weight. */
#define MIN_COST 2048

/* Each branch shifts this many bits of the history out, which makes it eight branches long. */
#define HISTORY_SHIFT 8

double pace__weigh(struct pace *pace, const struct sample *sample)
{
	const struct branch_entry *entry = sample->branches + sample->nr_branches;
	u64 bytes = 0, surprises = 0, history = 0, start = 0, cost;

	while (entry > sample->branches) {
		u16 *expected =
			&pace->expected[history * 0x9e3779b97f4a7c15ULL >> (64 - PACE_BITS)];
		u16 branch;

		entry--;
		branch = entry->from * 31 + entry->to;
		surprises += *expected != branch;
		*expected = branch;
		history = history << HISTORY_SHIFT ^ branch;
		bytes += entry->from - start < MAX_RUN_COST ? entry->from - start : 0;
		start = entry->to;
	}
	cost = bytes + sample->nr_branches * BRANCH_COST + surprises * SURPRISE_COST;
	return (double)(sample->period ?: 1) / (cost > MIN_COST ? cost : MIN_COST);
}
