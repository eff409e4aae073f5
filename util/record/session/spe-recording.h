/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_SPE_RECORDING_H
#define AUTOFDO_UTIL_RECORD_SESSION_SPE_RECORDING_H

#include <perf/event.h>
#include "util/base/vec.h"
#include "util/record/session/aux-area.h"

/*
 * This makes the records by which a perf.data file holds an Arm SPE trace, in the form that perf
 * gives them. For recording.c.
 */

typedef void (*record_sink)(void *ctx, const void *record);

struct chunk_place {
	u64 offset, size;
};

/* A zero-initialized one stands for a recording with no trace. */
struct spe_recording {
	bool active;
	u32 pmu_type;
	/* Its header is zero if the kernel gives no conversion. */
	struct perf_record_time_conv clock;
	/* For each CPU, this keeps a copy of the record that says which task runs there. */
	VEC(struct perf_event_header *) last_switch;
	VEC(struct chunk_place) index; /* This locates the file's AUXTRACE records. */
};

/* @page is the first of any of the rings. */
void spe_recording__init(struct spe_recording *spe, u32 pmu_type,
			 const struct perf_event_mmap_page *page);
void spe_recording__exit(struct spe_recording *spe);

/* Pass to @write the records that a file needs before its first AUXTRACE record. */
void spe_recording__begin_file(struct spe_recording *spe, record_sink write, void *ctx);
/* Take note of @record, which went into the file at @offset. */
void spe_recording__note(struct spe_recording *spe, const struct perf_event_header *record,
			 u64 offset);

/*
 * Remove the AUXTRACE records from offset @end on from the index. Return false if there are none.
 */
bool spe_recording__cut(struct spe_recording *spe, u64 end);

/* Pass what is new in @area, which is that of @cpu, to @write as AUXTRACE records. */
void spe_recording__drain(const struct spe_recording *spe, struct aux_area *area, int cpu,
			  record_sink write, void *ctx);
/* Add the retired operations in such a record to *@samples, and the branches among them. */
void spe_recording__count(const struct perf_record_auxtrace *record, u64 *samples, u64 *branches);

#endif
