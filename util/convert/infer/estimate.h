/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_INFER_ESTIMATE_H
#define AUTOFDO_UTIL_CONVERT_INFER_ESTIMATE_H

#include "util/convert/count/counts.h"
#include "util/convert/infer/cfg.h"
#include "util/convert/infer/flow.h"

/* This estimates one function's block and edge counts from the addresses sampled in it. */

/* Evidence from callers or callees. It counts as if @events had been seen at @rate per unit of flow. */
struct hint {
	double events, rate;
};

struct block_estimate {
	double samples; /* with the excess on stalled instructions removed */
	double cost; /* samples expected for each unit of flow */
	double spread; /* the relative variance of @cost */
	struct hint hint;
	double flow, taken; /* The results: how often the block ran, and how often it jumped. */
	u32 taken_arc; /* the index of the jump's arc in the network, or 0 if there is no jump */
};

/*
 * How often one function's blocks ran, in a unit in which an average instruction gets one
 * sample. Start with zeros.
 */
struct estimate {
	const struct elf_symbol *function;
	struct cfg cfg;
	struct block_estimate *blocks;
	struct hint entry_hint;
	double entries; /* the result: calls of the function */
	double samples;
	u64 first_time;
	struct network net;
};

/* Weigh the samples of @function in @sampled. Fails as cfg__build() does. */
int estimate__init(struct estimate *est, const struct binary *binary,
		   const struct elf_symbol *function, const struct counts *sampled,
		   struct noreturn *noreturn);
/* Find the flow that best fits the samples and hints. Each call refines the last. */
void estimate__solve(struct estimate *est);
void estimate__exit(struct estimate *est);

#endif
