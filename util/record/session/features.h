/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_FEATURES_H
#define AUTOFDO_UTIL_RECORD_SESSION_FEATURES_H

#include "util/record/session/recording.h"

/*
 * This builds the sections of a perf.data header, which describe the machine, the events and the
 * binaries.
 */
struct features {
	VEC(struct writer_feature) list;
};

void features__init(struct features *features, const struct recording *rec, const char **argv);
void features__exit(struct features *features);

#endif
