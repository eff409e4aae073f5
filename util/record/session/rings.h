/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_RINGS_H
#define AUTOFDO_UTIL_RECORD_SESSION_RINGS_H

#include "util/record/session/evlist.h"
#include "util/record/session/source.h"

/*
 * The source for events whose records go into the file as the kernel wrote them.
 * Takes over @plan's contents, also on failure; borrows @target. @pages is -m, or 0.
 */
int rings__open(struct source **out, struct plan *plan, const struct target *target,
		unsigned int pages, struct error *err);
/* The events of a source that rings__open() made. */
const struct evlist *rings__evlist(struct source *source);

#endif
