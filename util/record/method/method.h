/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_METHOD_METHOD_H
#define AUTOFDO_UTIL_RECORD_METHOD_METHOD_H

#include "util/base/messages.h"
#include "util/record/plan/record-events.h"
#include "util/record/session/source.h"

/* This chooses how to record: with branch stacks, Arm SPE, look-ahead, precise events or a timer. */

/*
 * Open the source for the method that @request names or, for auto, for the best one
 * that works. Borrows its arguments for as long as the source lives.
 */
int method__open(struct source **out, const struct machine *machine,
		 const struct record_request *request, const struct target *target,
		 struct messages *messages, struct error *err);

/* Choose in the same way, but only fill in @plan, which needs plan__exit() in any case. */
int method__plan(struct plan *plan, const struct machine *machine,
		 const struct record_request *request, const struct target *target,
		 struct error *err);

#endif
