/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_STACKING_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_STACKING_H

#include "util/optimize/stages/training.h"

/* This makes a result by adding one stage to another result. */

/*
 * Write to the new @folder the result in the folder @base with @stage, and set *@stamp to its stamp.
 * A layout and instrumented PGO take what @training has found. Other stages ignore that.
 */
int stacking__write(const struct variant *stage, struct training *training, const char *base,
		    const char *folder, u32 *stamp, struct error *err);

#endif
