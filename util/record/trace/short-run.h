/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_TRACE_SHORT_RUN_H
#define AUTOFDO_UTIL_RECORD_TRACE_SHORT_RUN_H

#include "util/record/plan/target.h"
#include "util/record/session/source.h"

/*
 * This records every branch of a program that would end before its first sample. It traces the
 * workload from the start, and runs look-ahead from each system call to the next. It lets go, and
 * keeps nothing, once the program proves to be long, starts a thread or a child, or may wait.
 */

/*
 * If @target's workload is a program with debug information that can be traced so, replace *@source
 * by one that does this too. That then owns the old one.
 */
void short_run__add_to(struct source **source, const struct target *target);

#endif
