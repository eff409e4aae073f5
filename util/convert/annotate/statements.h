/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_ANNOTATE_STATEMENTS_H
#define AUTOFDO_UTIL_CONVERT_ANNOTATE_STATEMENTS_H

#include "util/symbol/debuginfo.h"

/*
 * This assigns GCC's statement markers to inlined calls. A marker is a row of the line table with
 * is_stmt set, where a statement starts. GCC keeps it in its block, and in each copy of the block,
 * wherever the statement's instructions go, so it shows best how often a line ran. But DWARF does
 * not say which inlined call a marker belongs to.
 */

#define SOURCE_NO_SCOPE UINT32_MAX

/* Move each marker of @function to the scope that its line lies in, or to SOURCE_NO_SCOPE. */
void statements__find_scopes(struct source_function *function);

#endif
