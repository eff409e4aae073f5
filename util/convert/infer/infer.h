/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_INFER_INFER_H
#define AUTOFDO_UTIL_CONVERT_INFER_INFER_H

#include "util/convert/count/counts.h"
#include "util/symbol/binary.h"

/* This infers execution counts for a whole binary where there are no branch stacks. */

/*
 * This is the count that a simple instruction with one sample gets. Code whose count rounds to 0
 * is therefore expected to get only a small fraction of a sample.
 */
#define INFER_SCALE 64

/*
 * Turn COUNTS_SAMPLED into COUNTS_INFERRED: how often each block, branch and call of the loaded
 * @binary most likely ran, given that each block is left as often as it is entered. Any calls
 * in @counts share out the indirect calls among their targets. Leaves @counts as they are if
 * most samples lie in code that cannot be decoded.
 */
void counts__infer(struct counts *counts, const struct binary *binary);

#endif
