/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SHAPE_DISCRIMINATOR_H
#define AUTOFDO_UTIL_SHAPE_DISCRIMINATOR_H

#include "util/shape/shape.h"

/* What a compiler packs into a DWARF discriminator. */
struct discriminator {
	u32 base; /* what the reader of the profile looks up */
	u32 factor; /* executions of the source that one of this code stands for */
	u32 copy; /* tells duplicates of the code apart */
};

struct discriminator discriminator__decode(u32 value, const struct shape_target *target);

#endif
