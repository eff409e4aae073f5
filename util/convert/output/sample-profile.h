/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_OUTPUT_SAMPLE_PROFILE_H
#define AUTOFDO_UTIL_CONVERT_OUTPUT_SAMPLE_PROFILE_H

#include "util/convert/output/table.h"

/* These write the source-level profile that GCC or LLVM reads. See struct output_format. */

int sample_profile__choose(struct output_job *job, struct error *err);
int sample_profile__write(struct output_job *job, const char *path, struct error *err);

#endif
