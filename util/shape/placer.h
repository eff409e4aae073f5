/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SHAPE_PLACER_H
#define AUTOFDO_UTIL_SHAPE_PLACER_H

#include "util/count/counts.h"
#include "util/shape/shape.h"

/* One job of placing counts in the source. */
struct placer {
	struct profile *profile;
	struct binary *binary;
	const struct counts *counts;
	const struct shape_target *target;
	/* For an outline, the names of the functions to take; else NULL: those with counts. */
	const struct strtab *wanted;
	struct shape_stats stats;
	struct error *err;
};

/* By line and discriminator, from DWARF. */
int placer__by_line(struct placer *placer);
/* By pseudo probe. */
int placer__by_probe(struct placer *placer);

/* The name in @profile of the function that @symbol is a copy or a part of. */
const struct profile_name *placer__symbol_name(struct placer *placer,
					       const struct elf_symbol *symbol);

#endif
