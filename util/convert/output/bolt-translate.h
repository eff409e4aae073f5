/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_OUTPUT_BOLT_TRANSLATE_H
#define AUTOFDO_UTIL_CONVERT_OUTPUT_BOLT_TRANSLATE_H

#include <stdio.h>
#include "util/convert/count/counts.h"
#include "util/symbol/binary.h"

/*
 * In production, the binary that is sampled has been through BOLT, and the profile is for the one
 * that BOLT was given. This writes fdata for the latter from the counts of the former.
 */

/* Print the fdata of the loaded @binary, which has BOLT_MAP_SECTION; *@nr gets its records. */
int bolt__translate(FILE *fp, const struct binary *binary, const struct counts *counts, size_t *nr,
		    struct error *err);

/* Print a symbol's or file's name as a field of fdata. */
void bolt__print_name(FILE *fp, const char *name);

#endif
