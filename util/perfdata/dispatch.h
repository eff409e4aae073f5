/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_DISPATCH_H
#define AUTOFDO_UTIL_PERFDATA_DISPATCH_H

#include "util/perfdata/spe-trace.h"

/* Turns the kernel's records into calls of datafile_ops. For util/data. */
struct dispatcher {
	struct datafile *rec;
	const struct datafile_ops *ops;
	void *ctx;
	u64 lost_records, lost_samples;
	struct spe_trace spe;
};

/* The header of the record at @record, in our byte order. */
struct perf_event_header dispatcher__header(const struct dispatcher *disp, const void *record);
/* Whether dispatcher__deliver() has any use for records with this @header. */
bool dispatcher__wants(const struct dispatcher *disp, struct perf_event_header header);
/* When a whole record was made; 0 if it does not say, and so has no place in the order. */
u64 dispatcher__time(const struct dispatcher *disp, const void *record);
/* For struct order, with a dispatcher as @ctx. A record that makes no sense is left out. */
int dispatcher__deliver(void *ctx, void *record, size_t size, struct error *err);
/* Fill in the recording's totals. */
void dispatcher__finish(struct dispatcher *disp);

#endif
