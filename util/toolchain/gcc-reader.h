/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_GCC_READER_H
#define AUTOFDO_UTIL_TOOLCHAIN_GCC_READER_H

#include "util/profile/profile.h"

/* This rewrites a profile for the quirks of one GCC release's reader, which release.h lists. */

/* @profile may have been made for any compiler. A second call changes nothing. */
int profile__adapt_to_gcc(struct profile *profile, unsigned int release, struct error *err);

/*
 * Add outermost copies, marked as stand-ins, of the inlined C++ functions that GCC may not inline
 * again. @profile must have none yet.
 */
void profile__add_offline_copies(struct profile *profile);

#endif
