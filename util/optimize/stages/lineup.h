/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_LINEUP_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_LINEUP_H

#include "util/optimize/stages/stages.h"

/* This chooses the variants that `optimize` tries, and the build to which each stage adds. */

struct lineup {
	/* The caller sets these, and zeroes the rest. */
	struct workspace *space;
	const struct production *production;

	VEC(struct toolchain) toolchains;
	VEC(const struct variant *) variants;
	struct judged *base; /* It seems the best build without a layout, or else is the first. */
};

/* Whether the options let `optimize` try @stage. The project may still not suit it. */
bool request__may_try_stage(const struct optimize_request *request, const struct variant *stage);

/* Find the compilers of the plain build. The calls below need them. */
int lineup__list_toolchains(struct lineup *lineup, struct error *err);
/* Fail, with the reason, if @variant cannot be tried on this project or with these commands. */
int lineup__check_suits(const struct lineup *lineup, const struct variant *variant,
			struct error *err);
/* Fill ->variants with the first variant that suits, and then the stages. */
void lineup__list_variants(struct lineup *lineup);
/* Whether @stage could add nothing after those that have been tried. */
bool lineup__is_pointless(const struct lineup *lineup, const struct variant *stage);
/* The build to which @stage adds. */
struct judged *lineup__base_for(const struct lineup *lineup, const struct variant *stage);
/* Call this when @judged has its verdict, and @leader is the best build. */
void lineup__update_base(struct lineup *lineup, struct judged *judged, const struct judged *leader);
void lineup__exit(struct lineup *lineup);

#endif
