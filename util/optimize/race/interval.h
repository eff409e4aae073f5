/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_INTERVAL_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_INTERVAL_H

#include <stdbool.h>
#include <stddef.h>

/*
 * This estimates a speed-up from pairs of runs: the Hodges-Lehmann estimate of the ratio, with the
 * interval of Wilcoxon's signed-rank test. If a coin chose the order within each pair, two equal
 * builds give ratios that are symmetric about 1 whatever the noise, which is all that the test needs.
 */

#define INTERVAL_MAX_PAIRS 400

struct interval {
	double value, low, high;
	unsigned int pairs;
	double deviation; /* The standard deviation of the logarithms of the ratios. */
	bool is_valid; /* There are enough pairs for the confidence. If not, it spans them all. */
};

/* From 1 to INTERVAL_MAX_PAIRS positive @ratios, at a @confidence such as 0.95. */
void interval__estimate(struct interval *interval, const double *ratios, size_t nr,
			double confidence);

static inline bool interval__is_faster(const struct interval *interval)
{
	return interval->is_valid && interval->low > 1;
}

/* Equal builds lose four pairs in a row once in 16 times, so few pairs must lose by more than they spread. */
static inline bool interval__is_slower(const struct interval *interval)
{
	return interval->high * (interval->is_valid ? 1 : interval->high / interval->low) < 1;
}

#endif
