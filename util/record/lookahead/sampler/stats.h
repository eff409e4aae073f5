/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_STATS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_STATS_H

/* Reports on a finished recording. It warns of what went wrong, and with -v lists the totals. */

#include "util/record/lookahead/sampler/sampler.h"

void stats__tell(const struct sampler_group *group, const struct sampler *samplers, size_t nr);

#endif
