/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_OUTCOME_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_OUTCOME_H

#include "util/base/json.h"
#include "util/optimize/race/race.h"

/* This holds what `optimize` has measured, and writes it as JSON. */

enum verdict {
	VERDICT_UNDECIDED, /* Its race was too short or too noisy to tell. */
	VERDICT_KEPT,
	VERDICT_NOT_FASTER, /* Any gain over the build that it raced is negligible. */
	VERDICT_SLOWER,
	VERDICT_BEATEN, /* It led until another build was faster. */
	VERDICT_DRIFTED, /* It no longer fits the sources, and a new build is about as fast. */
	VERDICT_FAILED, /* It did not build, failed the test, or behaved unlike the plain build. */
	NR_VERDICTS,
};

/* What became of one build. */
struct attempt {
	const char *name; /* That of its variant. */
	char *recipe; /* The names of that variant and of those that it adds to, as in "probes+lto". */
	enum verdict verdict;
	const char *against; /* The other build in its last race, or NULL if it had none. */
	struct interval speedup; /* The result of that race. */
	double overall; /* Its speed-up over the plain build, by a chain of races; or 0 if unknown. */
	double seconds_to_settle; /* If it is undecided, a race this long is likely to decide. */
	u64 code_size;
};

/* The name under which the result that was in the folder before takes part. */
#define EXISTING_NAME "existing"

/* A zero-initialized outcome is empty. */
struct outcome {
	const char *kept; /* A variant's name, or PLAIN_VARIANT. */
	struct interval
		speedup; /* Over the plain build, from fresh runs; exactly 1 if that was kept. */
	enum metric metric;
	u64 plain_code_size, code_size; /* Of the programs and libraries that the benchmark uses. */
	char *recipe; /* That of the build that was kept. */
	VEC(struct attempt) attempts; /* These own their recipes. */
	struct attempt existing; /* Its ->name is NULL if the folder had no profile. */
	int signal; /* The one that ended the run, or 0. */
	bool is_unmeasured; /* There was no benchmark, so it has no figures. */
	bool is_resumed; /* It went on from the builds of an earlier run. */
};

static inline bool outcome__keeps_existing(const struct outcome *outcome)
{
	return outcome->existing.name && outcome->existing.verdict == VERDICT_KEPT;
}

const char *verdict__name(enum verdict verdict);
/* The fastest build that won its race without instrumented PGO, if that was tried too; or NULL. */
const struct attempt *outcome__best_sampled(const struct outcome *outcome);
/* Whether no new build was kept, although one of them may be faster. */
bool outcome__is_undecided(const struct outcome *outcome);
/* Add the members to the JSON object that is open. They hold no path. */
void outcome__json(const struct outcome *outcome, struct json *json);
/* Write that object to the file @path. */
int outcome__write(const struct outcome *outcome, const char *path, struct error *err);
void outcome__exit(struct outcome *outcome);

#endif
