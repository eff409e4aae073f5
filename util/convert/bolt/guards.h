/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_BOLT_GUARDS_H
#define AUTOFDO_UTIL_CONVERT_BOLT_GUARDS_H

#include "util/base/error.h"

/*
 * -mharden-sls puts a guard against speculation after each return and indirect jump, and BOLT drops
 * those as dead code. Fail with -ECHILD if the binary at @path has any.
 */
int bolt__check_guards(const char *path, struct error *err);

#endif
