/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_COUNT_RETPOLINES_H
#define AUTOFDO_UTIL_CONVERT_COUNT_RETPOLINES_H

#include "util/convert/count/counts.h"
#include "util/symbol/binary.h"

/*
 * A retpoline makes an indirect call out of three branches: one to a thunk, a call within it, and a
 * return to the target. All call sites share the thunk, so only a branch stack shows which of them
 * went where. util/samples notes what looks so, and this checks it against the code.
 */

/* Whether the instruction that @branch starts at names its target, which is no retpoline. */
bool branch__is_direct(const struct branch *branch, const struct binary *binary);
/*
 * ->retpolines holds how often each pair was seen. Drop those that went through no thunk, and scale
 * the rest to the counts of their call sites in ->branches, which must be sorted.
 */
void counts__settle_retpolines(struct counts *counts, const struct binary *binary);

#endif
