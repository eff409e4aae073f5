/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_CONFINE_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_CONFINE_H

/* The steps by which a new process gives up all that running ahead does not need. */

#include <stddef.h>
#include <linux/types.h>
#include "util/base/error.h"

/* Close every descriptor but the @nr at @keep. */
int confine__descriptors(const int *keep, size_t nr, struct error *err);
/* Give up all capabilities and, as root, become nobody. Call it before starting any thread. */
int confine__privileges(struct error *err);
/* Filter the system calls of all threads. @audit_arch is as in struct arch_model_ops. */
int confine__system_calls(u32 audit_arch, struct error *err);

/* In the recorder: a pagemap file that the calling thread opens is to show no physical addresses. */
void confine__hide_page_frames(void);

#endif
