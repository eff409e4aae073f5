/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_DATA_DECODE_H
#define AUTOFDO_UTIL_DATA_DECODE_H

#include "util/data/datafile.h"

/* Turns the kernel's records into calls of datafile_ops. For util/data. */
struct decoder {
	struct datafile *rec;
	const struct datafile_ops *ops;
	void *ctx;
	u64 lost_records, lost_samples;
};

/* The header of the record at @record, in our byte order. */
struct perf_event_header decoder__header(const struct decoder *dec, const void *record);
/* Whether decoder__deliver() has any use for records of @type. */
bool decoder__wants(u32 type);
/* When a whole record was made; 0 if it does not say, and so has no place in the order. */
u64 decoder__time(const struct decoder *dec, const void *record);
/* For struct order, with a decoder as @ctx. A record that makes no sense is left out. */
int decoder__deliver(void *ctx, void *record, size_t size, struct error *err);
/* Fill in the recording's totals. */
void decoder__finish(struct decoder *dec);

#endif
