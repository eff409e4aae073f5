/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_REQUEST_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_REQUEST_H

#include "util/optimize/race/race.h"

/* This is what the user asks of `optimize`. */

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
	/* These are shell text. ->setup and ->test may be NULL, and with ->profiles ->train and ->bench. */
	const char *setup, *build, *train, *bench, *test;
	VEC(const char *)
	profiles; /* Recordings, folders of them and profiles, in place of ->train. */
	const char *symbols; /* The folder of symbols for those, or NULL. */
	const char
		*export; /* Unless NULL, builds get their flags from exported files in this folder. */
	const char *folder; /* The result goes here. */
	bool tries_all; /* Try each variant that suits, and not only the first. */
	const struct variant *only; /* Unless NULL, try just this one. */
	enum metric metric;
	enum pairing pairing;
	double train_limit, race_limit; /* The seconds for each training and each race. */
	double limit; /* After this many seconds, no further variant is begun. */
	struct messages *messages;
	/* This is called with each line of progress. */
	void (*tell)(enum step step, const char *fmt, ...) __printf(2, 3);
};

#endif
