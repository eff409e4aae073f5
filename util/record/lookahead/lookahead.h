/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_LOOKAHEAD_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_LOOKAHEAD_H

#include "util/record/plan/record-events.h"
#include "util/record/session/source.h"

/*
 * The source for look-ahead: branch stacks from running ahead of the target's threads.
 * Borrows its arguments. On failure @err says, as a clause, why it cannot work here.
 */
int lookahead__open(struct source **out, const struct machine *machine,
		    const struct record_request *request, const struct target *target,
		    struct error *err);
/* For a dry run: try that on ourselves, and add the events and the notes to @plan. */
int lookahead__plan(struct plan *plan, const struct machine *machine,
		    const struct record_request *request, const struct target *target,
		    struct error *err);

#endif
