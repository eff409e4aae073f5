/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_BUILTIN_STAT_H
#define AUTOFDO_BUILTIN_STAT_H

#include <stdio.h>
#include "util/base/messages.h"
#include "util/record/stat/counters.h"

/* This prints the result of `stat`. */

/* These print counters that were read after @elapsed nanoseconds. */
void stat__print_table(FILE *fp, const struct counters *counters, u64 elapsed);
/* Print the fields of `perf stat -x`. */
void stat__print_separated(FILE *fp, const struct counters *counters, u64 elapsed,
			   const char *separator);
void stat__print_json(FILE *fp, const struct counters *counters, u64 elapsed,
		      const struct messages *messages);

#endif
