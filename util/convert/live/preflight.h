/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_LIVE_PREFLIGHT_H
#define AUTOFDO_UTIL_CONVERT_LIVE_PREFLIGHT_H

#include "util/convert/convert.h"
#include "util/record/plan/target.h"

/*
 * This looks for debug information before a recording, since its lack would otherwise show only
 * when the recording is converted.
 */

/* Fail if no profile can be made from one of the files of --binary. */
int preflight__check_binaries(const struct convert_options *opts, struct error *err);

/*
 * Return true, with the cause and the way out in @why, if a recording of @target seems bound to give
 * no profile. That is a guess: it is false for a program that may be there to start another, and
 * for one whose libraries have debug information.
 */
bool preflight__lacks_debuginfo(const struct target *target, const struct convert_options *opts,
				struct error *why);

#endif
