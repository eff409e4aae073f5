/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PLAN_PRINT_H
#define AUTOFDO_UTIL_RECORD_PLAN_PRINT_H

#include "util/base/messages.h"
#include "util/record/plan/plan.h"

/* This shows a plan to the user. */

/* Add the plan's warnings and notes to @messages. With -v, print its reasons. */
void plan__tell(const struct plan *plan, struct messages *messages);

/*
 * For --dry-run, on standard output: the method, a line for each event, and all that was
 * chosen and why. As JSON, the keys are method, events, warnings, notes and reasons.
 */
void plan__print(const struct plan *plan, bool as_json);

#endif
