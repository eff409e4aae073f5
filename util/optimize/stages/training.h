/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_TRAINING_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_TRAINING_H

#include "util/convert/convert.h"
#include "util/optimize/drift/source-index.h"
#include "util/optimize/intercept/builder.h"
#include "util/optimize/stages/sources.h"

/*
 * This records the training command until there is enough data, and writes a profile of each
 * binary that the build made and the training ran.
 */

/* A compiler takes what a profile lacks for cold, so a few samples are worse than none. */
#define FEWEST_SAMPLES 50

/* A binary that the training ran. */
struct trained {
	struct build_id id;
	struct binary *binary; /* NULL unless it is the project's */
	struct sources sources;
	char *ran_as; /* the path that it was run from */
	u64 samples;
	struct converted profile; /* ->path is NULL if it got none */
};

struct training {
	/* Set by the caller; the rest is zeroed. */
	const char *command; /* shell text; NULL if production__blend() makes the profiles */
	double limit; /* seconds */
	struct builder *builder;
	struct build *build; /* The one that is recorded. */
	struct messages *messages;

	struct path folder; /* holds the profiles */
	struct conversion conversion;
	VEC(struct trained) binaries; /* most sampled first */
	unsigned int runs;
	double seconds;
	bool is_enough, left_running;
};

/*
 * Succeeds only if some binary got a profile, unless the recording is for a layout: then it writes
 * none. Call training__exit() whatever the result.
 */
int training__run(struct training *training, struct error *err);
/* Run the command once and unrecorded, on a build that counts for itself. */
int training__run_instrumented(struct training *training, struct error *err);
/* Index the sources that the binary of @trained was built from. */
int trained__index_sources(const struct trained *trained, const struct training *training,
			   struct source_index *index, struct error *err);
/* Convert the samples of @trained into *@out. With no output in @opts, only judge them. */
int training__convert(struct training *training, const struct trained *trained,
		      struct convert_options opts, struct converted *out, struct error *err);
/* A path in ->folder for the profile of @trained that no other has. */
struct path training__name(const struct training *training, const struct trained *trained,
			   const char *suffix);
void training__exit(struct training *training);

/* Ask for the profile of the code that @toolchain built, even if that is not most of a binary's. */
void convert_options__set_compiler(struct convert_options *opts, const struct toolchain *toolchain);
const char *compiler__profile_suffix(enum compiler compiler);

#endif
