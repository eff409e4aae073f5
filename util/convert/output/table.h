/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_OUTPUT_TABLE_H
#define AUTOFDO_UTIL_CONVERT_OUTPUT_TABLE_H

#include "util/base/messages.h"
#include "util/convert/count/counts.h"
#include "util/convert/annotate/annotate.h"

/* This is the one table of what conversion can write: a row for each value of --format. */

/* Zero-initialized options give the defaults. */
struct propeller_options {
	/* If this is NULL, the symbol order goes beside the file of blocks. */
	const char *order_path;
	bool split_only; /* The blocks that ran keep their order. */
	bool layout_only; /* Those that did not run stay in their function, at its end. */
	bool module_names; /* Name each function's source file, which tells statics apart. */
	bool version_0; /* Use version 0 of the file's syntax, for Clang 17 and older. */
};

/* A job writes one file from one binary's counts. */
struct output_job {
	/* Set by the caller; the rest is zeroed. */
	struct binary *binary; /* binary__load() has been called on it. */
	const struct counts *counts;
	struct annotate_target target;
	struct propeller_options propeller;
	/* Unless NULL, this may change a source-level profile before it is written. */
	int (*edit)(struct profile *profile, void *ctx, struct error *err);
	void *edit_ctx;
	struct messages *messages;
	struct texts *flags; /* takes the arguments with which the file is used */
	struct texts *advice; /* takes changes to the profiled build that would improve the file */

	/* Set by ->choose(). */
	const char *name; /* This is the format's name for --format. */
	const char *description; /* This describes the format in words. */
	const char *suffix; /* The default file name ends in this. */
	/* This verb tells the user what to do with the flags, if it is not "Rebuild". */
	const char *use;

	/* Set by ->write(), unless the stage is OUTPUT_FROM_COUNTS. */
	size_t functions;
	double undescribed; /* percent of the counts that fell in code with no debug information */
};

/* The stage says what a file is made from. */
enum output_stage {
	OUTPUT_FROM_PROFILE, /* counts by source line, which need debug information */
	OUTPUT_FROM_CALL_GRAPH, /* calls between source functions, which need it too */
	OUTPUT_FROM_FLOW, /* counts by address, with those of branches inferred if need be */
	OUTPUT_FROM_COUNTS, /* counts by address as they were sampled, with nothing inferred */
};

struct output_format {
	const char *name;
	enum output_stage stage;
	/* Choose the variant of the format that suits the job, without writing anything. */
	int (*choose)(struct output_job *job, struct error *err);
	/* Write the file whole or not at all. */
	int (*write)(struct output_job *job, const char *path, struct error *err);
	/* For OUTPUT_FROM_PROFILE, as in struct annotate_target. */
	enum profile_format profile;
	bool any_gcov;
};

static inline bool output_format__needs_debuginfo(const struct output_format *format)
{
	return format->stage == OUTPUT_FROM_PROFILE || format->stage == OUTPUT_FROM_CALL_GRAPH;
}

/* Return whether `merge` can add such files up. */
static inline bool output_format__is_summable(const struct output_format *format)
{
	return format->stage != OUTPUT_FROM_FLOW;
}

/* Return the row that --format calls @name, or NULL. */
const struct output_format *output_format__find(const char *name);
/* Return @format, or for NULL the source-level profile that suits the job's target. */
const struct output_format *output_format__or_default(const struct output_format *format);
/*
 * If neither the user's *@format nor the job's target names a format, choose the one that the
 * binary's compiler reads.
 */
int output_format__settle(const struct output_format **format, const struct output_job *job,
			  struct error *err);

/* For messages, the names of all rows or of those that can be added up: "a, b or c". */
struct output_names {
	char str[128];
};
struct output_names output_format__names(bool summable_only);

#endif
