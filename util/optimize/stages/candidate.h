/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_CANDIDATE_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_CANDIDATE_H

#include "util/optimize/stages/training.h"

/* This makes a result from a training: it finds out which source files each profile is for. */

/*
 * Write to the new @folder the result that builds @variant, and set *@stamp to its stamp. @plain has
 * the calls of the first build, which may have compiled files that no later one did.
 */
int candidate__write(struct training *training, const struct journal *plain,
		     const struct variant *variant, const char *folder, u32 *stamp,
		     struct error *err);
/*
 * Finish a result from production that candidate__write() has put in @folder. It takes over the order
 * of functions, and the stages that need no training, from @existing, the result in the folder @from.
 */
int candidate__inherit(const char *folder, const struct result *existing, const char *from,
		       bool is_unmeasured, u32 *stamp, struct error *err);

#endif
