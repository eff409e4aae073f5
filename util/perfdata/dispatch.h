/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_DISPATCH_H
#define AUTOFDO_UTIL_PERFDATA_DISPATCH_H

#include "util/perfdata/spe-trace.h"

/* This turns the kernel's records into calls of datafile_ops. It is private to util/perfdata. */
struct dispatcher {
	struct datafile *rec;
	const struct datafile_ops *ops;
	void *ctx;
	u64 lost_records, lost_samples;
	struct spe_trace spe;
};

/* Return the header of the record at @record, in our byte order. */
struct perf_event_header dispatcher__header(const struct dispatcher *disp, const void *record);
/* Return whether dispatcher__deliver() has any use for records with this @header. */
bool dispatcher__wants(const struct dispatcher *disp, struct perf_event_header header);
/* Return the time of a whole record. If it has none, return 0: it cannot be put in order. */
u64 dispatcher__time(const struct dispatcher *disp, const void *record);
/*
 * This is the ->deliver() of a struct order whose @ctx is a dispatcher. It skips malformed records.
 */
int dispatcher__deliver(void *ctx, void *record, size_t size, struct error *err);
/* Fill in the recording's totals. */
void dispatcher__finish(struct dispatcher *disp);

#endif
