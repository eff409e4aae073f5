/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_RACE_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_RACE_H

#include "util/optimize/race/behaviour.h"
#include "util/optimize/race/interval.h"
#include "util/optimize/race/snapshot.h"

/* This races two builds: it runs the benchmark on each in turn, in pairs of random order. */

enum metric {
	METRIC_CPU, /* The user and system time of the command and of all that it starts. */
	METRIC_WALL,
	METRIC_HIGHER, /* The number that the command prints last, where more is better. */
	METRIC_LOWER,
	NR_METRICS,
};

extern const char *const metric_names[NR_METRICS];

/* The confidence of the interval that is reported. */
#define RACE_CONFIDENCE 0.95
/* Builds that differ by less than this are not worth telling apart. */
#define RACE_NEGLIGIBLE 0.005

/* A build that the benchmark runs on. */
struct benchmarked {
	struct build build;
	struct snapshot snapshot;
	struct behaviour behaviour;
	double cpu, system, wall; /* The seconds of all its timed runs. */
};

struct race {
	/* The caller sets these, and zeroes the rest. */
	struct builder *builder;
	const char *bench; /* This is shell text. */
	enum metric metric;
	double limit; /* The seconds for one race, which still takes the fewest pairs that can decide. */

	double pair_seconds; /* The mean of the last race. */
	char unit[16]; /* What follows the number in the first figure, or "?" if nothing does. */
	bool left_running; /* As in struct command, for any run. */
	const struct benchmarked *failed; /* The build whose run ended a race with -ECHILD. */
};

/* Run the benchmark once on @subject, which is in the tree, and take its snapshot into @folder. */
int race__warm_up(struct race *race, struct benchmarked *subject, const char *folder,
		  struct error *err);
/* The speed-up of @candidate over @baseline: run until the interval decides, or to the limit. */
int race__select(struct race *race, struct benchmarked *baseline, struct benchmarked *candidate,
		 struct interval *speedup, struct error *err);
/*
 * The same from fresh runs, whose number is fixed beforehand by the @pairs that selection took, so
 * that the interval holds with @confidence.
 */
int race__confirm(struct race *race, struct benchmarked *baseline, struct benchmarked *candidate,
		  unsigned int pairs, double confidence, struct interval *speedup,
		  struct error *err);
void benchmarked__exit(struct benchmarked *subject);

/* Read the one number on the last line of @output that is not blank, and return that line or NULL. */
const char *race__parse_figure(const char *output, double *figure, struct error *err);

#endif
