/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_H

/*
 * Turns look-ahead's samples, which start at timer ticks, into execution counts.
 *
 * Ticks are even in time, so they find slow code more often than it runs. A sample therefore
 * stands for its period divided by the cycles that its path takes.
 *
 * And a run cannot go through a system call, so the code after one is seen only by the runs that
 * start in between. A range that lies N branches after such a barrier turns up at every depth
 * from 1 to N and at no other, so its mean depth tells how many starts could have seen it.
 */

#include "util/perfdata/datafile.h"
#include "util/convert/samples/runs.h"

/* In place of a position, for a branch entry that was set aside. */
#define RUN_WEIGHTS_NONE ((u32)-1)

/* For one event of one recording. */
struct run_weights;

/*
 * Add @sample, whose entries are at @positions in @runs, oldest first. *@weights starts as NULL.
 * @in_half is as for run.half.
 */
void run_weights__add(struct run_weights **weights, const struct runs *runs,
		      const struct sample *sample, const u32 *positions, bool in_half);
/* After the last sample: give @runs their counts, and add the sum of those to *@total. */
void run_weights__apply(struct run_weights *weights, struct runs *runs, double *total);
void run_weights__delete(struct run_weights *weights);

#endif
