/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_VIA_EXPORT_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_VIA_EXPORT_H

#include "util/optimize/stages/workspace.h"

/*
 * This is `optimize --export`, for builds that the launcher cannot enter. Each build gets its flags
 * from the files that `export` writes, and what the journal would have said is read from the
 * programs that the benchmark uses.
 */

/* Write the files for @build. */
int via_export__prepare(struct workspace *space, const struct build *build, struct error *err);
/* Set ->exported_for to the compiler of the plain build, which has its snapshot. */
int via_export__identify(struct workspace *space, struct error *err);
/* Give the journal of @recorded, which is in the tree, a call for each of its sources. */
int via_export__list_calls(struct workspace *space, struct build *recorded, struct error *err);
/* After a failure, write the files for the result that is in the user's folder, if there is one. */
void via_export__restore(struct workspace *space);

#endif
