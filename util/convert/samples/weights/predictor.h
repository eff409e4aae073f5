/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_PREDICTOR_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_PREDICTOR_H

/*
 * This is a small branch predictor in the style of TAGE, which tells where a CPU is likely to have
 * mispredicted. It has a tagged table for each of several history lengths, and the longest history
 * that has an entry predicts the next taken branch.
 */

#include <stdbool.h>
#include <linux/types.h>

#define PREDICTOR_TABLES 4
#define PREDICTOR_BITS 14
#define PREDICTOR_HISTORY 64

/* A zero-initialized predictor knows no branch. */
struct predictor {
	/* From its highest bits down, an entry has a tag, a confidence and a branch. */
	u32 tables[PREDICTOR_TABLES][1 << PREDICTOR_BITS];
	u64 hashes[PREDICTOR_HISTORY]; /* of all the branches up to each of the latest */
};

/* Learn that @branch is the next after @depth others in this run. Returns whether it was foreseen. */
bool predictor__take(struct predictor *predictor, u32 depth, u16 branch);

#endif
