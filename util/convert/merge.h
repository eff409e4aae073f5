/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_MERGE_H
#define AUTOFDO_UTIL_CONVERT_MERGE_H

#include "util/profile/pprof.h"
#include "util/toolchain/sum.h"
#include "util/convert/bolt/bolt-sum.h"
#include "util/convert/output/table.h"

/* This adds up files for `merge`: gcov and LLVM profiles, pprof files, or BOLT's input files. */

struct merge_input {
	const char *path;
	u64 weight;
};

struct merge {
	/* The caller sets these, and the options in ->sum. It zeroes the rest. */
	VEC(struct merge_input) inputs;
	const char *output;
	const struct output_format *format; /* If it has no name, the inputs decide. */
	bool skip_bad;
	struct messages messages;

	struct profile_sum sum;
	struct pprof pprof;
	double calls, ticks; /* the weight in ->pprof of our files, and of Go's own */
	struct bolt_sum bolt;

	/* merge__run() sets these. */
	const char *description; /* the format of the output, in words */
	size_t nr_added;
	char *flags_file; /* the response file beside the output, or NULL */
};

int merge__run(struct merge *merge, struct error *err);
void merge__exit(struct merge *merge);

#endif
