/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_LEGACY_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_WEIGHTS_LEGACY_H

/*
 * This weights the look-ahead samples that releases up to 0.2 recorded, whose cycles follow another
 * model or are missing. A sample stands for its period divided by the cycles that its path takes. A
 * range that lies N branches after a barrier turns up at every depth from 1 to N and at no other,
 * so its mean depth tells how many starts could have seen it.
 */

#include "util/convert/samples/weights/weights.h"

struct legacy_weights;

/* These correspond to the functions in weights.h. */
struct legacy_weights *legacy_weights__new(void);
void legacy_weights__add(struct legacy_weights *weights, const struct runs *runs,
			 const struct sample *sample, const u32 *positions, bool in_half);
void legacy_weights__apply(struct legacy_weights *weights, struct runs *runs);
void legacy_weights__delete(struct legacy_weights *weights);

#endif
