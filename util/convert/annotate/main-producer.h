/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_ANNOTATE_MAIN_PRODUCER_H
#define AUTOFDO_UTIL_CONVERT_ANNOTATE_MAIN_PRODUCER_H

#include "util/symbol/binary.h"
#include "util/toolchain/producer.h"

/* This finds the compiler that built the most of a binary, which may have code from several. */

struct counts;

/*
 * Find what built the code with most of @counts or, with NULL, the most code. Loads @binary, and
 * fails if it has no debug information. Unless it is 0, the compiler @only is the one to look for.
 */
int producer__read_for(struct producer *build, enum compiler only, struct binary *binary,
		       const struct counts *counts, struct error *err);

static inline int producer__read(struct producer *build, struct binary *binary,
				 const struct counts *counts, struct error *err)
{
	return producer__read_for(build, COMPILER_UNKNOWN, binary, counts, err);
}

#endif
