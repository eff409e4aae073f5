/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SHAPE_STATEMENTS_H
#define AUTOFDO_UTIL_SHAPE_STATEMENTS_H

#include "util/symbol/debuginfo.h"

/*
 * GCC marks where each statement starts, and keeps the mark in its block, and in each copy of
 * the block, wherever the statement's instructions go. That makes marks the best witnesses of how
 * often a line ran. But DWARF does not say which inlined call a mark belongs to.
 */

#define SOURCE_NO_SCOPE UINT32_MAX

/* Move each mark of @function to the scope that its line lies in, or to SOURCE_NO_SCOPE. */
int statements__find_scopes(struct source_function *function);

#endif
