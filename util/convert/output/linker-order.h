/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_OUTPUT_LINKER_ORDER_H
#define AUTOFDO_UTIL_CONVERT_OUTPUT_LINKER_ORDER_H

#include "util/convert/layout/function-order.h"
#include "util/convert/output/table.h"

/* These write the order of the functions that ran, for one linker each. See struct output_format. */

int lld_order__choose(struct output_job *job, struct error *err);
int lld_order__write(struct output_job *job, const char *path, struct error *err);
int gold_order__choose(struct output_job *job, struct error *err);
int gold_order__write(struct output_job *job, const char *path, struct error *err);
int ld_order__choose(struct output_job *job, struct error *err);
int ld_order__write(struct output_job *job, const char *path, struct error *err);

/* The rest is for Propeller, which comes with an order, and for `build`, which meets any linker. */

enum linker {
	LINKER_LD,
	LINKER_GOLD,
	LINKER_LLD,
	NR_LINKERS,
};

/* Fill the empty @order. Fails if no function ran. */
int linker_order__build(function_order *order, struct output_job *job, struct error *err);
/* Whether @name can stand in an ordering file as it is. */
bool linker_order__is_plain(const char *name);
/* Append each name of each function in @order, followed by @suffix: 0 or -ENOMEM. */
int linker_order__add_names(struct texts *names, const function_order *order,
			    const struct binary *binary, const char *suffix);
/* Write the file that makes @linker put the functions in the order of @names. */
int linker__write_order(enum linker linker, const struct texts *names, const char *path,
			struct error *err);
/* Add the options that give that file to @linker: 0 or -ENOMEM. */
int linker__add_options(enum linker linker, const char *path, struct texts *flags);
/* The same, after those that choose @linker and give each function a section. */
int linker__add_flags(enum linker linker, const char *path, struct texts *flags);

/* The part of a function that a compiler splits off is named so. */
#define COLD_SUFFIX ".cold"

#endif
