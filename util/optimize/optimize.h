/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_OPTIMIZE_H
#define AUTOFDO_UTIL_OPTIMIZE_OPTIMIZE_H

#include "util/optimize/outcome.h"

/*
 * This is the loop of `optimize`: build, record, rebuild, test and race, in the current folder. It
 * leaves the winner built there.
 */

/* Those from STEP_RECORDED to STEP_RACE are repeated for each variant. */
enum step {
	STEP_PLAIN,
	STEP_RECORDED,
	STEP_TRAINING,
	STEP_PROFILED,
	STEP_RACE,
	STEP_CONFIRM,
	NR_STEPS,
};

struct optimize_request {
	const char *setup, *build, *train, *bench,
		*test; /* shell text; ->setup and ->test may be NULL */
	const char *folder; /* for the result */
	bool tries_all; /* Try each variant that suits, and not only the first. */
	const struct variant *only; /* Unless NULL, try just this one. */
	enum metric metric;
	double train_limit, race_limit; /* seconds, for each training and each race */
	double limit; /* seconds after which no further variant is begun */
	struct messages *messages;
	/* Called with each line of progress. */
	void (*tell)(enum step step, const char *text);
};

/*
 * After a failure the folder is as it was, and the tree has the plain build's programs, if that was
 * finished. Call outcome__exit() whatever the result.
 */
int optimize__run(const struct optimize_request *request, struct outcome *outcome,
		  struct error *err);

#endif
