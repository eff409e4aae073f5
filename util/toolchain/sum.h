/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_SUM_H
#define AUTOFDO_UTIL_TOOLCHAIN_SUM_H

#include "util/base/texts.h"
#include "util/profile/format.h"

/*
 * This adds profile files up into one that a compiler can read. It adapts them to the GCC release
 * that was asked for, and chooses the format if none was.
 */

struct profile_sum {
	/* Set by the caller; the rest is zeroed. */
	enum profile_format format; /* 0 follows @gcc, or else the inputs. */
	unsigned int gcc; /* The release that will read the sum, or 0. */
	bool any_gcov; /* With neither of those, the inputs must agree on a gcov version. */
	bool fit; /* Scale down counts that are too large for the compiler. */

	struct profile profile;
	unsigned int formats_read; /* a bit for each enum profile_format */
	size_t nr_added, nr_flow_sensitive, nr_discriminated;
	bool had_offline_copies;
};

/* Add the file @path, with its counts times @weight. After a failure, more may be added. */
int profile_sum__add(struct profile_sum *sum, const char *path, u64 weight, struct error *err);
/* Write the sum, set ->format to what was written, and append to @warnings what may be wrong. */
int profile_sum__write(struct profile_sum *sum, const char *path, struct texts *warnings,
		       struct error *err);
void profile_sum__exit(struct profile_sum *sum);

#endif
