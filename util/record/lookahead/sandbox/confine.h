/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_CONFINE_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_CONFINE_H

/* The steps by which a new process gives up all that running ahead does not need. */

#include <stddef.h>
#include "util/base/error.h"

/* Close every descriptor but the @nr at @keep. */
int confine__descriptors(const int *keep, size_t nr, struct error *err);
/* Give up all capabilities and, as root, become nobody. Call it before starting any thread. */
int confine__privileges(struct error *err);
/* Filter the system calls of all threads. */
int confine__system_calls(struct error *err);

/* For the recorder: make the pagemap files that this thread opens show no physical addresses. */
void confine__hide_page_frames(void);

#endif
