/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_WEIGHTS_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_WEIGHTS_H

/*
 * This turns look-ahead's samples into execution counts.
 *
 * Runs start at timer ticks, so the chance that one goes through a given execution of a range is
 * proportional to the time before it in which a run could start and still get there. Each branch
 * entry is weighted by the inverse of that time. batch.h lists the steps that estimate it.
 */

#include "util/convert/samples/runs.h"
#include "util/perfdata/datafile.h"

/* This stands for the position of a branch entry that was set aside. */
#define RUN_WEIGHTS_NONE ((u32)-1)

/* In branch_entry.flags. The newest entry is marked as aborted if a barrier ended the run. */
#define BRANCH_ABORTED(flags) ((flags) >> 3 & 1)
/* It is also marked as predicted if that barrier leaves the CPU's predictors as they were. */
#define BRANCH_PREDICTED(flags) ((flags) >> 1 & 1)
/* It is marked as in a transaction if the run also stands for ticks that gave none. */
#define BRANCH_IN_TX(flags) ((flags) >> 2 & 1)
#define BRANCH_CYCLES(flags) ((flags) >> 4 & 0xffff)

/* A run too deep for one record comes as several of one time, with at least this many entries. */
#define RUN_LEAST_PART 1360
#define RUN_MAX_DEPTH 65536

/* The weights of one look-ahead event of one recording. */
struct run_weights;

/* The counts will go to @runs. Set @legacy for a recording that has no event for rates. */
struct run_weights *run_weights__new(bool legacy);
void run_weights__delete(struct run_weights *weights);

/*
 * Add @sample, whose entries are at @positions in @runs, oldest first. @in_half is as for run.half,
 * and only legacy weights heed it. This may add the counts of earlier samples to @runs.
 */
void run_weights__add(struct run_weights *weights, struct runs *runs, const struct sample *sample,
		      const u32 *positions, bool in_half);
/* Add a tick of the timer, which fell at @place. */
void run_weights__add_tick(struct run_weights *weights, u64 place, u64 period);
/* Add a measurement of how often the instruction at @place runs in a second of user time. */
void run_weights__add_rate(struct run_weights *weights, u64 place, u64 time, u64 rate);
/* After the last sample, add the remaining counts to @runs. Returns the sum of all their counts. */
double run_weights__apply(struct run_weights *weights, struct runs *runs);

#endif
