/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_CLOCK_H
#define AUTOFDO_UTIL_BASE_CLOCK_H

#include <time.h>
#include <linux/time64.h>
#include <linux/types.h>

/* This reads the system's clocks. */

/* Return the time in nanoseconds. */
static inline u64 clock__read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/*
 * Our time namespace adds this to CLOCK_MONOTONIC. It is 0 until clock__follow_kernel() is called.
 */
extern s64 clock__namespace_offset;

/*
 * Make clock__now() the kernel's own CLOCK_MONOTONIC, as in perf's timestamps, which ignore time
 * namespaces. Call it after a fork: only then is a process in the namespace that procfs describes.
 */
void clock__follow_kernel(void);

static inline u64 clock__now(void)
{
	return clock__read(CLOCK_MONOTONIC) - clock__namespace_offset;
}

#endif
