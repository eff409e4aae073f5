/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_ANNOTATE_PLACER_H
#define AUTOFDO_UTIL_CONVERT_ANNOTATE_PLACER_H

#include "util/convert/count/counts.h"
#include "util/convert/annotate/annotate.h"

/*
 * A placer moves counts from addresses to their places in the source: lines or pseudo probes.
 * This header is what the files of this folder share for that.
 */

/* The corrections that go beyond what llvm-profgen and create_gcov do. */
struct corrections {
	bool writes_zeros; /* Code that did not run gets 0, and is not left to the compiler's guess. */
	bool adds_copies; /* The counts of known duplicates of a line's code are added up. */
	bool counts_entries; /* A head is the entry's count, not the sum of the branches to it. */
	bool undoes_gcc; /* Use GCC's statement markers, and rejoin the functions that it split. */
	bool undoes_tail_merging; /* See tail-merge.h. */
	bool undoes_folding; /* Each function that identical code folding removed gets a copy. */
	bool undoes_hardening; /* Calls skip retpolines, and jump tables for control-flow integrity. */
	bool for_gcc; /* The profile goes through profile__adapt_to_gcc() at the end. */
	bool one_count_per_line; /* That GCC ignores the discriminators of lines. */
};

struct placer {
	struct profile *profile;
	struct binary *binary;
	const struct counts *counts;
	struct branches calls; /* The branches of ->counts, with hardening undone; sorted. */
	const struct annotate_target *target;
	struct corrections corrections;
	/* For an outline, the names of the functions to take. NULL takes those with counts. */
	const struct strtab *wanted;
	struct annotate_stats stats;
	struct error *err;
};

/* Fill ->profile by line and discriminator, from DWARF. */
int placer__by_line(struct placer *placer);
/* Fill ->profile by pseudo probe. */
int placer__by_probe(struct placer *placer);

/* The name in ->profile of the function that @symbol is a copy or a part of. */
const struct profile_name *placer__symbol_name(struct placer *placer,
					       const struct elf_symbol *symbol);
/* Whether any code of @symbol has a count. */
bool placer__has_run(const struct placer *placer, const struct elf_symbol *symbol);

#endif
