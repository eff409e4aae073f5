/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_APPLIED_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_APPLIED_H

#include "util/optimize/intercept/journal.h"

/*
 * This asks the objects whether their compiler applied the profile that it was given. GCC and Clang
 * put the functions that they find hot in the section .text.hot. So an object that has one of the
 * profile's hottest functions, and no such section, was compiled without its counts.
 */

/* Set the outcome of each such call among @calls to RESOLVED_NOT_APPLIED. */
void journal__check_applied(struct journal *calls, const char *result_folder, const char *root);

#endif
