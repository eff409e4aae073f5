// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>
#include "util/record/lookahead/sampler/paths.h"

/* Past this many, all are forgotten, so that memory stays bounded through days of new programs. */
#define MAX_STEPS (3 << 17)
/* A step that fewer runs than this have taken has no count to speak of. */
#define FEW_RUNS 4
/* A false step is stable only if each reading of memory is wrong in the same way. */
#define STABLE_RUNS 3
#define STABLE_ONE_IN 8

/* It fits in a hash map's value. */
struct step {
	u16 runs, stable_runs;
	u16 last_run; /* the low bits of its number */
	bool known;
};

void paths__exit(struct paths *paths)
{
	hashmap__exit(&paths->steps);
}

/* Returns whether the step is known, and sets *@rare. */
static bool paths__take_step(struct paths *paths, u64 hash, bool certain, bool stable, bool *rare)
{
	struct hashmap_entry *entry = hashmap__get(&paths->steps, hash, 0);
	struct step step;

	memcpy(&step, &entry->val, sizeof(step));
	*rare = step.runs < FEW_RUNS;
	if (step.runs < UINT16_MAX && step.last_run != (u16)paths->runs) {
		step.last_run = paths->runs;
		step.runs++;
		step.stable_runs += stable;
	}
	step.known |= certain || (step.stable_runs >= STABLE_RUNS &&
				  step.stable_runs * STABLE_ONE_IN >= step.runs);
	memcpy(&entry->val, &step, sizeof(step));
	return step.known;
}

double paths__confirm(struct paths *paths, struct queued_run *run, struct model_branch *branches,
		      u16 *cycles)
{
	size_t rare = 0, whole = run->nr;

	if (paths->steps.nr + whole > MAX_STEPS)
		hashmap__clear(&paths->steps);
	paths->runs++;
	for (size_t i = 1; i < whole; i++) {
		u64 hash = hash_pair(branches[i - 1].to ^ run->program,
				     branches[i].from * 0x9e3779b97f4a7c15ULL + branches[i].to);
		__typeof__(*paths->latest) *latest =
			&paths->latest[hash % ARRAY_SIZE(paths->latest)];

		if (latest->hash != hash || latest->run != paths->runs) {
			latest->hash = hash;
			latest->run = paths->runs;
			if (!paths__take_step(paths, hash, i < run->certain, i < run->stable,
					      &latest->rare))
				run->nr = min(run->nr, (u64)i);
		}
		rare += latest->rare;
	}
	/* The steps vouch for every branch but the first, whose code starts anywhere. */
	if (!run->certain && run->nr--) {
		memmove(branches, branches + 1, run->nr * sizeof(*branches));
		memmove(cycles, cycles + 1, run->nr * sizeof(*cycles));
	}
	return (double)rare / whole;
}
