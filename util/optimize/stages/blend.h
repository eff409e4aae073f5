/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_BLEND_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_BLEND_H

#include "util/optimize/stages/production.h"
#include "util/optimize/stages/training.h"

/*
 * This takes the place of a training for `optimize --profile`. It finds the binary of the present
 * build that each contribution is for, moves the counts to the present sources, and adds them up.
 */

/* A release counts this much, sample for sample, against the next newer one. */
#define RELEASE_WEIGHT 0.5

/*
 * Fill @training, whose build has kept its symbols, as training__run() would. This uses the
 * contributions up, so call it only once.
 */
int production__blend(struct production *production, const struct optimize_request *request,
		      struct training *training, struct error *err);

#endif
