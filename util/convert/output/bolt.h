/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_OUTPUT_BOLT_H
#define AUTOFDO_UTIL_CONVERT_OUTPUT_BOLT_H

#include "util/convert/output/table.h"

/*
 * These write llvm-bolt's input: pre-aggregated branches for COUNTS_TRACED, and fdata for
 * COUNTS_SAMPLED. See struct output_format.
 */

int bolt__choose(struct output_job *job, struct error *err);
int bolt__write(struct output_job *job, const char *path, struct error *err);

/* Return whether llvm-bolt wrote @binary. */
bool bolt__has_rewritten(const struct binary *binary);

#endif
