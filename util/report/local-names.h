/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_LOCAL_NAMES_H
#define AUTOFDO_UTIL_REPORT_LOCAL_NAMES_H

#include "util/profile/profile.h"

/*
 * Where GCC has inlined every call of a local C++ function, only its name in the source is left.
 * This adds each such function of a build's flat @outline under the symbol that the profile @flat,
 * from another build, has for it.
 */
void outline__name_locals(struct profile *outline, const struct profile *flat);

#endif
