/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_CANDIDATES_H
#define AUTOFDO_UTIL_REPORT_CANDIDATES_H

#include "util/report/report.h"

/* A profile does not name its binary. This finds it among several programs and releases. */

/*
 * Return the path of the binary that @report's profile fits best, for the caller to free; or NULL
 * if none has its functions. The candidates are the binaries that @options names, or without any,
 * those in its folder of symbols. Of those that fit equally well, the newest is taken.
 */
char *candidates__choose(const struct report *report, const struct report_options *options);

#endif
