/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_SELECTION_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_SELECTION_H

#include "util/optimize/stages/workspace.h"

/*
 * This decides which build is kept. One build leads: at first the existing result, or else the
 * plain build. Another takes its place only by being faster beyond doubt.
 */

/* Race @candidate against *@leader, and make it the leader if it wins. It gets its verdict. */
int selection__challenge(struct workspace *space, struct judged **leader, struct judged *candidate,
			 struct error *err);
/* See that the last leader has a figure against the plain build, and that it may stay by that. */
int selection__settle(struct workspace *space, struct judged **leader, struct error *err);

#endif
