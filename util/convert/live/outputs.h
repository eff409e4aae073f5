/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_LIVE_OUTPUTS_H
#define AUTOFDO_UTIL_CONVERT_LIVE_OUTPUTS_H

#include "util/convert/convert.h"

/* This checks the names of `record`'s outputs first, so that a typo does not cost a long recording. */

/*
 * Check that the recording can go to @path. If @reader is not NULL, it is the option that reads the
 * recording back while it is made. With @converts, it is read back at the end.
 */
int outputs__check_recording(const char *path, const char *reader, bool converts,
			     struct error *err);
/* Check that the profiles of the recording at @path can be written as @opts asks. */
int outputs__check_profile(const char *path, const struct convert_options *opts, struct error *err);

#endif
