/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_PRODUCTION_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_PRODUCTION_H

#include "util/optimize/drift/renumber.h"
#include "util/optimize/recipe/result.h"
#include "util/optimize/stages/request.h"
#include "util/toolchain/producer.h"

/* This reads what `optimize --profile` was given, and the result that is there, before any build. */

enum origin {
	ORIGIN_RECORDINGS, /* All the recordings of one build of one binary. */
	ORIGIN_FILE, /* A profile that the user named. */
	ORIGIN_RESULT, /* A profile of the existing result. */
};

/* One profile that goes into the new result. */
struct contribution {
	enum origin origin;
	char *label; /* For messages. */
	char *binary; /* The likely name of its binary. */
	struct anchored_profile anchored;
	enum compiler compiler; /* It is COMPILER_UNKNOWN for LLVM's format, unless more is known. */
	unsigned int traits; /* What the conversion found out about the program. */
	bool is_minor; /* Another compiler built most of the binary's sampled code. */

	/* These are for recordings. */
	u64 date; /* When the binary was linked. */
	struct probe_places probes;
	u64 samples;
	double sufficiency; /* The samples, as a share of what would be enough. */
};

/* A zero-initialized one is empty. */
struct production {
	VEC(struct contribution *) list; /* The newest first, and those of the result last. */
	struct result existing; /* It is zeroed if there is none that can be read. */
	const struct variant *variant; /* The one that suits the data. */
	u32 checksum; /* Of all the profiles. */
};

/* @temp is a scratch folder. Call production__exit() whatever the result. */
int production__read(struct production *production, const struct optimize_request *request,
		     const char *temp, struct error *err);
void production__exit(struct production *production);
/* Add an empty contribution, for the profile at @path. */
struct contribution *production__add(struct production *production, enum origin origin,
				     const char *path);

/* Fill @producers, by enum compiler, with how each compiler built its part of the file @binary. */
int producers__read(struct producer producers[COMPILER_GO + 1], const char *binary,
		    struct error *err);

#endif
