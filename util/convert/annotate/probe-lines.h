/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_ANNOTATE_PROBE_LINES_H
#define AUTOFDO_UTIL_CONVERT_ANNOTATE_PROBE_LINES_H

#include "util/profile/profile.h"
#include "util/symbol/binary.h"

/*
 * This finds the source lines of pseudo probes. A probe has an address but no line, so it gets the
 * line of the first code from there on that belongs to its function.
 */

/*
 * Fill the empty @lines with (the id of a function of @flat, the id of a probe) -> line. It covers
 * the functions that have the same checksum in @binary, which must be loaded.
 */
int probe_lines__read(struct hashmap *lines, struct binary *binary, const struct profile *flat,
		      struct error *err);

#endif
