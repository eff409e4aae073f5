/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_RACE_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_RACE_H

#include "util/optimize/race/interval.h"
#include "util/optimize/race/snapshot.h"

/* This races two builds: it runs the benchmark on each in turn, in pairs of random order. */

enum metric {
	METRIC_CPU, /* user and system time of the command and all that it starts */
	METRIC_WALL,
	METRIC_HIGHER, /* the number that the command prints last, where more is better */
	METRIC_LOWER,
	NR_METRICS,
};

extern const char *const metric_names[NR_METRICS];

/* The confidence of the interval that is reported. */
#define RACE_CONFIDENCE 0.95

struct race {
	/* Set by the caller; the rest is zeroed. */
	const char *bench; /* shell text */
	enum metric metric;
	double limit; /* seconds for one race; it still takes the fewest pairs that can decide */
	const char *work; /* a scratch folder */

	double run_seconds; /* of the last run, with the change of builds */
	bool left_running; /* as in struct command, for any run */
	const struct snapshot *failed; /* the build whose run ended a race with -ECHILD */
};

/* Install @snapshot and run the benchmark once. */
int race__run_once(struct race *race, struct snapshot *snapshot, double *figure, struct error *err);
/* The speed-up of @challenger over @holder: run until the interval decides, or to the limit. */
int race__select(struct race *race, struct snapshot *holder, struct snapshot *challenger,
		 struct interval *speedup, struct error *err);
/* The same from fresh runs, whose number is fixed beforehand by the @pairs that selection took. */
int race__confirm(struct race *race, struct snapshot *holder, struct snapshot *challenger,
		  unsigned int pairs, struct interval *speedup, struct error *err);

/* Read the one number on the last line of @output that is not blank. */
int race__parse_figure(const char *output, double *figure, struct error *err);

#endif
