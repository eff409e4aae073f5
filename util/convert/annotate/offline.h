/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_ANNOTATE_OFFLINE_H
#define AUTOFDO_UTIL_CONVERT_ANNOTATE_OFFLINE_H

#include "util/profile/profile.h"

/* This adds outermost copies of the inlined C++ functions that GCC may not inline again. */

/* @profile has none yet. Each is marked as a stand-in. Returns 0 or -ENOMEM. */
int offline_copies__add(struct profile *profile);

#endif
