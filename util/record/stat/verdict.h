/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_STAT_VERDICT_H
#define AUTOFDO_UTIL_RECORD_STAT_VERDICT_H

#include "util/record/stat/counters.h"

/*
 * This judges from top-down counts whether a program is front-end bound. A profile mostly improves
 * the layout of code, so those are the programs that gain the most from a rebuild.
 */

struct frontend_verdict {
	const char *unknown; /* Why there is no verdict; NULL if there is one. */
	double share; /* This share of the pipeline's slots waits for instructions. */
	bool bound;
};

/* @counters must have been read. */
struct frontend_verdict counters__frontend_verdict(const struct counters *counters);

#endif
