/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_BOLT_BOLT_SUM_H
#define AUTOFDO_UTIL_CONVERT_BOLT_BOLT_SUM_H

#include <stdio.h>
#include "util/base/messages.h"
#include "util/base/strtab.h"

/*
 * This adds up the text files that llvm-bolt reads: pre-aggregated branches, and fdata with or
 * without branches. In each, a line names some places in the code and ends with one or two counts.
 */

/* A zero-initialized struct bolt_sum is empty. */
struct bolt_sum {
	enum bolt_form {
		BOLT_PRE_AGGREGATED = 1,
		BOLT_BRANCHES,
		BOLT_ADDRESSES,
	} form;
	bool translated; /* Some counts were taken in a binary that went through BOLT. */
	char *event; /* the line that names the sampled event, or NULL */
	size_t nr_added;
	struct strtab places; /* These are the distinct lines, without their counts. */
	VEC(struct bolt_counts {
		u64 v[2];
		size_t nr;
	}) counts; /* These are indexed by the id of a line in ->places. */
};

/*
 * Add the file @path ("-" is standard input), with its counts times @weight. A failure leaves @sum
 * unchanged. Warn in @messages if the file seems to be of another build than the rest.
 */
int bolt_sum__add(struct bolt_sum *sum, const char *path, u64 weight, struct messages *messages,
		  struct error *err);
/* Fill the empty @sum from @text, which is changed. @path names it in errors. */
int bolt_sum__parse(struct bolt_sum *sum, const char *path, char *text, struct error *err);
/* Print @sum, so that equal sums give equal bytes. The caller checks @fp for errors. */
void bolt_sum__print(const struct bolt_sum *sum, FILE *fp);
/* Write the file whole or not at all. */
int bolt_sum__write(const struct bolt_sum *sum, const char *path, struct error *err);
/* Return a description for messages, such as "BOLT's fdata". */
const char *bolt_form__describe(enum bolt_form form);
void bolt_sum__exit(struct bolt_sum *sum);

#endif
