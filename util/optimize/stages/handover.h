/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_HANDOVER_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_HANDOVER_H

#include "util/optimize/stages/production.h"

/*
 * Recordings are converted by a process without privileges (see privileges.h). This passes what it
 * found to `optimize` through a folder, whose contents the reading side does not trust.
 */

/* The file that must hold the profile of the contribution with this @index. */
struct path handover__profile(const char *folder, size_t index);
/* Write all else. @failure has a code of 0 if the conversion succeeded. */
int handover__write(const char *folder, struct production *production,
		    const struct messages *messages, const struct error *failure,
		    struct error *err);
/* Add the contributions and the messages, and return the conversion's result. */
int handover__read(const char *folder, struct production *production, struct messages *messages,
		   struct error *err);

#endif
