/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_DIFF_VIEW_H
#define AUTOFDO_UTIL_REPORT_DIFF_VIEW_H

#include <stdio.h>
#include "util/profile/overlap.h"

/*
 * These print where two profiles differ most: at most @funcs functions, and @lines lines of each. A
 * limit of 0 means no limit.
 */
void diff__print_text(const struct overlap *overlap, size_t funcs, size_t lines, FILE *fp);
void diff__print_json(const struct overlap *overlap, size_t funcs, size_t lines, FILE *fp);

#endif
