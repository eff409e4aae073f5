/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_ANNOTATE_DISCRIMINATOR_H
#define AUTOFDO_UTIL_CONVERT_ANNOTATE_DISCRIMINATOR_H

#include "util/convert/annotate/annotate.h"

/* Compilers pack several numbers into a DWARF discriminator. This takes them apart. */

struct discriminator {
	u32 base; /* What the compiler looks up in the profile. */
	u32 factor; /* The duplication factor: how often a loop was unrolled or vectorized. */
	u32 copy; /* Tells duplicates of the code apart. */
};

struct discriminator discriminator__decode(u32 value, const struct annotate_target *target);

#endif
