/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_OUTPUT_PROPELLER_H
#define AUTOFDO_UTIL_CONVERT_OUTPUT_PROPELLER_H

#include "util/convert/output/table.h"

/*
 * These write Propeller's two files: the order of each function's basic blocks, for Clang, and
 * that of the functions, for lld. See struct output_format.
 */

int propeller__choose(struct output_job *job, struct error *err);
int propeller__write(struct output_job *job, const char *path, struct error *err);

#endif
