/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_COUNT_REMARKS_H
#define AUTOFDO_UTIL_COUNT_REMARKS_H

#include "util/count/census.h"

/* A serious remark is about a fault; the others are about what is normally set aside. */
typedef void (*remark_fn)(void *ctx, bool serious, const char *text);

/* Call @say once for each thing that is wrong with the recordings, or that limits their use. */
void census__remarks(const struct census *census, remark_fn say, void *ctx);

#endif
