/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_OUTPUT_PPROF_H
#define AUTOFDO_UTIL_CONVERT_OUTPUT_PPROF_H

#include "util/convert/output/table.h"

/*
 * These write a pprof file, which Go's compiler and the pprof viewer read. Its samples have two
 * values: the count of a call, which is all that Go looks at, and the instructions of a line.
 * See struct output_format.
 */

int pprof_output__choose(struct output_job *job, struct error *err);
int pprof_output__write(struct output_job *job, const char *path, struct error *err);

#endif
