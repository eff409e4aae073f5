/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_FADING_SUM_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_FADING_SUM_H

#include "util/optimize/drift/renumber.h"
#include "util/optimize/stages/present.h"

/* This adds up the profiles of several releases of one binary, for the present sources and compiler. */

/* With this weight, a profile is scaled to count as much as all those before it. */
#define FADING_SUM_EQUAL 0.0

struct fading_term {
	struct anchored_profile *anchored;
	const struct probe_places *probes; /* Those of its binary, if that is at hand. */
	double weight;
};

/* Set the first three members, and zero the rest. */
struct fading_sum {
	const struct present_binary *present;
	const struct toolchain *toolchain;
	const char *root; /* The project's folder. */

	/* private */
	struct anchored_profile out;
	struct hashmap checksums; /* By the text of a name in ->out: the one whose probes count. */
	struct renumbering renumbering;
	double total; /* Of the terms, with their weights. */
	VEC(struct fading_term) terms;
	const struct fading_term *term; /* The one that is being added. */
};

/* @anchored has been located, and must outlive @sum. This changes it. Add the newest first. */
int fading_sum__add(struct fading_sum *sum, struct anchored_profile *anchored,
		    const struct probe_places *probes, double weight, struct error *err);
/* Write the profile to @path, and its lines beside it. @binary is that of ->present. */
int fading_sum__write(struct fading_sum *sum, struct binary *binary, const char *path,
		      struct error *err);
void fading_sum__exit(struct fading_sum *sum);

#endif
