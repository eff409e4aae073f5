/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_STATS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_STATS_H

/* The account of a finished look-ahead recording: all of it with -v, and else what went wrong. */

#include "util/base/messages.h"
#include "util/record/lookahead/sampler/broker.h"

void stats__tell(const struct broker *brokers, size_t nr, const struct sandbox *sandbox,
		 const struct backlog *backlog, struct messages *messages);

#endif
