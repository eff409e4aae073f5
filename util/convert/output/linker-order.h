/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_OUTPUT_LINKER_ORDER_H
#define AUTOFDO_UTIL_CONVERT_OUTPUT_LINKER_ORDER_H

#include "util/convert/layout/function-order.h"
#include "util/convert/output/table.h"
#include "util/toolchain/linker.h"

/* These write the order of the functions that ran, for one linker each. See struct output_format. */

int lld_order__choose(struct output_job *job, struct error *err);
int lld_order__write(struct output_job *job, const char *path, struct error *err);
int gold_order__choose(struct output_job *job, struct error *err);
int gold_order__write(struct output_job *job, const char *path, struct error *err);
int ld_order__choose(struct output_job *job, struct error *err);
int ld_order__write(struct output_job *job, const char *path, struct error *err);

/* The rest is for Propeller, which comes with an order of functions. */

/* Fill the empty @order. Fails if no function ran. */
int linker_order__build(function_order *order, struct output_job *job, struct error *err);
/* Append each name of each function in @order, followed by @suffix. */
void linker_order__add_names(struct texts *names, const function_order *order,
			     const struct binary *binary, const char *suffix);

#endif
