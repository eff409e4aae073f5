/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_OUTCOME_H
#define AUTOFDO_UTIL_OPTIMIZE_OUTCOME_H

#include "util/base/json.h"
#include "util/optimize/race/race.h"

/* This holds what `optimize` has measured, and writes it as JSON. */

enum verdict {
	VERDICT_KEPT,
	VERDICT_NOT_FASTER, /* than the build that it raced, beyond doubt */
	VERDICT_SLOWER,
	VERDICT_BEATEN, /* by a later variant */
	VERDICT_FAILED, /* to build, or in the test or the benchmark */
	NR_VERDICTS,
};

/* What became of one variant. */
struct attempt {
	const char *name;
	enum verdict verdict;
	const char *against; /* the variant of its last race; NULL if it had none */
	struct interval speedup; /* in that race */
	u64 code_size;
};

/* Zeroed is empty. */
struct outcome {
	const char *kept; /* a variant's name, or PLAIN_VARIANT */
	struct interval
		speedup; /* over the plain build, from fresh runs; exactly 1 if that was kept */
	enum metric metric;
	u64 plain_code_size, code_size; /* of the binaries that the training ran */
	VEC(struct attempt) attempts;
};

/* Add the members to the JSON object that is open. They hold no path. */
void outcome__json(const struct outcome *outcome, struct json *json);
/* Write that object to the file @path. */
int outcome__write(const struct outcome *outcome, const char *path, struct error *err);
void outcome__exit(struct outcome *outcome);

#endif
