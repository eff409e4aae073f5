/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_PROFILE_USE_H
#define AUTOFDO_UTIL_REPORT_PROFILE_USE_H

#include "util/profile/profile.h"
#include "util/symbol/binary.h"

/*
 * This finds out which profile a binary was built with. GCC lists its options in each unit's
 * DW_AT_producer, and Clang does so with -grecord-command-line.
 */

enum built_with {
	BUILT_WITH_UNKNOWN, /* The compiler did not list its options. */
	BUILT_WITH_NONE,
	BUILT_WITH_OTHER, /* a file with other contents or, if that is gone, with another name */
	BUILT_WITH_DESCRIPTOR, /* an open file, which is how `build` passes each profile */
	BUILT_WITH_REWRITTEN, /* a file that has been written since */
	BUILT_WITH_SAME_NAME, /* a file of the profile's name, which is gone */
	BUILT_WITH_THIS, /* the profile, or a copy of it */
	NR_BUILT_WITH,
};

/* A zero-initialized struct profile_use is empty. */
struct profile_use {
	enum built_with kind; /* This is the case that holds for the largest share of the counts. */
	double share; /* It holds for this share of the counts. */
	char *path; /* This is the profile that the compiler was given in that case, or NULL. */
};

/*
 * Judge the functions of @binary that have counts in @flat, or any if none has. @path is the
 * profile's file, and @built the time when the binary was written.
 */
int profile_use__init(struct profile_use *use, struct binary *binary, struct timespec built,
		      const struct profile *flat, const char *path, struct error *err);
void profile_use__exit(struct profile_use *use);
/* One word, for JSON: "this", "none". */
const char *profile_use__name(const struct profile_use *use);

#endif
