/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PLAN_SPE_H
#define AUTOFDO_UTIL_RECORD_PLAN_SPE_H

#include "util/record/plan/sampling.h"

/* This fits an event to Arm SPE, which picks operations by a period and writes them as a trace. */

/* The terms that keep only branches, picked at uneven intervals. */
#define SPE_BRANCH_TERMS "branch_filter=1,jitter=1"

/* Finish sampling__apply() for an @event of the SPE PMU. */
void spe__adapt(struct event *event, const struct sampling *sampling, struct plan *plan);

/* Say why an Arm machine lists no such PMU, and what would give it one. */
const char *spe__why_missing(const struct machine *machine);

#endif
