/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_MATCH_H
#define AUTOFDO_UTIL_CONVERT_MATCH_H

#include "util/convert/convert.h"

/* This finds the samples that belong to a binary, by its build id or else by its name. */

/* If a recording has this many samples and none is in a binary, a longer run will not help. */
#define MANY_SAMPLES 1000

/* This lists the binaries that the user named. */
typedef VEC(struct binary *) binary_list;

/*
 * Add the samples that @totals holds of @binary, a file that the user named, to the zeroed @sum.
 * The caller frees its runs. Warn if the binary was matched by name for lack of a build id, or if
 * most samples are in a binary that is not among @all. If the binary has no samples, fail and say
 * where they are.
 */
int match__binary(struct sampled_binary *sum, const struct totals *totals,
		  const struct binary *binary, const binary_list *all,
		  const struct convert_options *opts, struct error *err);

/*
 * Return whether @path names a library of the C library's or a compiler's. These often have debug
 * information, and nobody rebuilds them with a program's profile.
 */
bool match__is_runtime_library(const char *path);

/* Say in @err where the samples are. */
void match__list_binaries(const struct totals *totals, struct error *err);
/* Return whether the file at @path was written after all the recordings. */
bool match__is_newer(const struct totals *totals, const char *path);
/* Warn that the file at @path is assumed to be the recorded one, as no build id can prove it. */
void match__warn_unverified(const struct totals *totals, const char *path,
			    struct messages *messages);

#endif
