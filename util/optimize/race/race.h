/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_RACE_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_RACE_H

#include "util/optimize/race/bench.h"
#include "util/optimize/race/interval.h"

/* This races two builds: it runs the benchmark on them in pairs of runs, until it can tell. */

/* The confidence of the interval that decides, and is reported. */
#define RACE_CONFIDENCE 0.99
/* Builds that differ by less than this are not worth telling apart. */
#define RACE_NEGLIGIBLE 0.005

/* How the two runs of a pair are made. */
enum pairing {
	PAIRING_AUTO, /* The first race chooses one of the others. */
	PAIRING_TURNS,
	PAIRING_TOGETHER,
	NR_PAIRINGS,
};

extern const char *const pairing_names[NR_PAIRINGS];

struct race {
	/* The caller sets these, and zeroes the rest. */
	struct bench bench;
	enum pairing pairing;
	double limit; /* The seconds for one race, which still takes the fewest pairs that can decide. */
	struct messages *messages;

	double pair_seconds; /* The mean of the last race. */
};

/*
 * The speed-up of @candidate over @baseline: run until it is clear whether that is worth confirming,
 * or to the limit. If this race @decides by itself, it also takes the time that confirming would.
 */
int race__select(struct race *race, struct benchmarked *baseline, struct benchmarked *candidate,
		 bool decides, struct interval *speedup, struct error *err);
/* Whether even the high end of @speedup is a negligible gain. */
bool race__rules_out_gain(const struct interval *speedup);
/* Whether @speedup is worth confirming. */
bool race__is_promising(const struct interval *speedup);
/*
 * The same from fresh runs. Their number is fixed beforehand, by what *@speedup holds from an earlier
 * race, so that the new interval holds with RACE_CONFIDENCE.
 */
int race__confirm(struct race *race, struct benchmarked *baseline, struct benchmarked *candidate,
		  struct interval *speedup, struct error *err);

#endif
