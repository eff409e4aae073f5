/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_BUILD_H
#define AUTOFDO_UTIL_REPORT_BUILD_H

#include <time.h>
#include "util/base/texts.h"
#include "util/report/fit.h"
#include "util/report/profile-use.h"
#include "util/convert/annotate/annotate.h"

/*
 * This judges how well a profile fits one binary. The profile may have been merged from those of
 * several binaries, so it is judged only on the binary's part: every function except those that
 * this binary lacks and another one has.
 */

/* A zero-initialized struct report_build is empty. */
struct report_build {
	struct binary *binary;
	struct timespec built;
	struct annotate_target target;
	char misfit[160]; /* why its compiler cannot read the profile at all, or "" */

	/* Set by report_build__judge(). */
	struct profile part; /* flat; see profile__flatten() */
	u64 total; /* the counts of @part */
	u64 fitting; /* This many of them would still be placed correctly by a compiler. */
	/* These files beside the binary have functions of the other parts. */
	struct texts neighbours;
	struct profile_use use;

	/* report_build__outline() sets this flat profile of the binary's own lines and inlined calls. */
	struct profile outline;

	/* private */
	struct strtab symbols;
	struct func_fit *fits; /* by the id of a function of @part */
};

/* Open @path, to judge a profile in @format. Call report_build__exit() also after a failure. */
int report_build__init(struct report_build *build, const char *path, const char *symfs,
		       const char *symbols, enum profile_format format, struct error *err);
void report_build__exit(struct report_build *build);

/* Replace the MD5 hashes of @profile by the names that the binary has. */
int report_build__unhash(struct report_build *build, struct profile *profile, struct error *err);
/* Read what the binary has of the functions of @flat, the flat form of the profile at @path. */
int report_build__outline(struct report_build *build, const struct profile *flat, const char *path,
			  struct error *err);
/*
 * Judge @build, one of the @nr outlined builds in @all. If it is alone, the other parts of
 * @profile are looked for in the files beside it.
 */
int report_build__judge(struct report_build *build, const struct report_build *all, size_t nr,
			const struct profile *profile, const char *path, struct error *err);
/*
 * Once @build is judged, return how well @func of the whole flat profile fits. The state is
 * FIT_ELSEWHERE if @func belongs to another binary.
 */
struct func_fit report_build__fit(const struct report_build *build,
				  const struct profile_func *func);

static inline double report_build__share(const struct report_build *build)
{
	return build->total ? (double)build->fitting / build->total : 0;
}

#endif
