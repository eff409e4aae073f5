/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_CONVERT_H
#define AUTOFDO_UTIL_CONVERT_CONVERT_H

#include "util/convert/count/resolve.h"
#include "util/convert/infer/blind.h"
#include "util/convert/output/table.h"
#include "util/convert/samples/totals.h"

/* This converts recordings to profile files: it picks the binaries, and runs each stage on them. */

/* A conversion fails with this code if there are no samples. */
#define CONVERT_UNSAMPLED (-ESRCH)

/* Zero-initialized options give the defaults. The strings are borrowed. */
struct convert_options {
	VEC(const char *) inputs; /* files, folders or "-"; with none, perf.data */
	/* If none is named, each binary with enough samples is converted. */
	VEC(const char *) binaries;
	/*
	 * This names the profile of a single binary. If it is NULL, each profile gets its binary's
	 * name and the format's suffix, in the current folder.
	 */
	const char *output;
	const char *event; /* If this is NULL, the best event is chosen. */
	const char *symfs;
	const char *symbols; /* a folder of symbols, as util/symbol/locate.h describes it, or NULL */
	/* Without a build id, the binary is found in the recording by this name. */
	const char *recorded_name;
	bool ignore_build_id; /* match the binary by name alone */
	bool skip_bad; /* leave out the inputs that cannot be read */
	bool addresses_only; /* ignore branch stacks */
	bool require_branches; /* fail without them */
	bool response_files; /* write one beside each profile */
	bool judge_only; /* Stop after counting: write nothing, but list what would be written. */
	const struct output_format *format; /* This is the format's name for --format. */
	struct messages *messages; /* takes the warnings; may be NULL */
	struct annotate_target target; /* ->raw also turns weighting and inference off */
	struct propeller_options propeller;
	double min_mapped; /* percent */
	/* Unless NULL, may change each source profile before it is written. */
	int (*edit)(struct profile *profile, void *ctx, struct error *err);
	void *edit_ctx;
};

/* A file that was written. */
struct converted {
	char *path, *binary;
	const char *format; /* as --format spells it */
	const char *description; /* This describes the format in words. */
	const char *use; /* This verb tells the user what to do with the flags, as in "Rebuild". */
	struct texts flags, advice;
	char *flags_file; /* This is the response file beside it, or NULL. */
	struct producer build; /* the compiler that a source-level profile is for */
	enum image_kind image_kind;
	enum counts_kind kind;
	bool by_period; /* The rate of its samples is set with -c, and not with -F. */
	bool whole_run; /* Its samples hold every branch of a short program. */
	u64 samples; /* This many samples went into the file. */
	u64 ticks; /* look-ahead's addresses, with which its branch stacks were compared */
	/*
	 * This many branch stacks were ignored in favour of the addresses, as they missed too much.
	 */
	u64 unused_stacks;
	struct blind_spots blind;
	u64 stackless; /* This many samples of the binary had no branch stack, and were left out. */
	size_t functions; /* 0 for BOLT */
	struct resolve_stats stats;
	double undescribed; /* percent of the counts that fell in code with no debug information */
};

/* A zero-initialized struct conversion is empty. */
struct conversion {
	struct totals totals;
	VEC(struct converted) profiles;
	int failure; /* This is what convert__run() last returned. */
};

/*
 * Succeeds only if it wrote a profile, and one for each binary that @opts names. Warns of other
 * binaries that deserved one and got none.
 * Whatever the result, @conversion holds what was learnt, and needs conversion__exit().
 * If it holds samples already, the profiles cover those too, and @opts need name no input.
 */
int convert__run(struct conversion *conversion, const struct convert_options *opts,
		 struct error *err);
/*
 * Only add the samples of @opts->inputs to those that @conversion holds. Its memory grows
 * with the code that ran, not with the number of calls, and the files are not needed again.
 */
int convert__read(struct conversion *conversion, const struct convert_options *opts,
		  struct error *err);
void conversion__exit(struct conversion *conversion);

#endif
