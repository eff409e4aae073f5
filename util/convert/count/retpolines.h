/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_COUNT_RETPOLINES_H
#define AUTOFDO_UTIL_CONVERT_COUNT_RETPOLINES_H

#include "util/convert/count/counts.h"
#include "util/symbol/binary.h"

/*
 * A retpoline makes an indirect call out of three branches: one to a thunk, a call within it, and a
 * return to the target. All call sites share the thunk, so only a branch stack shows which of them
 * went where. The histogram notes such sequences, and this checks them against the code.
 */

/* Whether @branch is a direct jump or call to something other than a retpoline thunk. */
bool branch__is_direct(const struct branch *branch, const struct binary *binary);
/*
 * Fill ->retpolines from @exits, a list for each of the RETPOLINE_MAX_EXITS branches, which this
 * frees. Entries that went through no thunk are dropped, and the rest are scaled to the counts of
 * their call sites in ->branches, which must be sorted.
 */
void counts__settle_retpolines(struct counts *counts, struct branches *exits,
			       const struct binary *binary);

#endif
