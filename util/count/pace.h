/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_COUNT_PACE_H
#define AUTOFDO_UTIL_COUNT_PACE_H

#include "util/data/datafile.h"

#define PACE_BITS 14

/* A small branch predictor, which learns from each sample that it weighs. Zeroed knows nothing. */
struct pace {
	u16 expected[1 << PACE_BITS];
};

/*
 * The weight of a look-ahead sample. Timer ticks are even in time, so they find slow code more
 * often than it runs: a sample stands for its period divided by the time that its code takes.
 */
double pace__weigh(struct pace *pace, const struct sample *sample);

#endif
