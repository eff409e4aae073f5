/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_CLOCK_H
#define AUTOFDO_UTIL_BASE_CLOCK_H

#include <time.h>
#include <linux/time64.h>
#include <linux/types.h>

/* CLOCK_MONOTONIC, in nanoseconds. */
static inline u64 clock__now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#endif
