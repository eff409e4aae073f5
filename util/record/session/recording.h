/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_RECORDING_H
#define AUTOFDO_UTIL_RECORD_SESSION_RECORDING_H

#include <pthread.h>
#include "util/perfdata/writer.h"
#include "util/record/plan/plan.h"
#include "util/record/pmu/machine.h"
#include "util/record/session/binaries.h"
#include "util/record/session/spe-recording.h"
#include "util/record/session/tracker.h"

/*
 * A perf.data file being recorded, and what its header will say. A round's samples are written
 * after its other records, so that a file that is cut anywhere can place the samples it has.
 * A recording in parts goes on in a new file at each switch.
 */
struct recording {
	const struct plan *plan;
	const struct machine *machine;
	struct messages *messages; /* for the main thread only; may be NULL */
	bool in_parts; /* set it before the first record, to allow recording__switch() */
	u64 samples, branches; /* These are the totals of all the parts. */
	u64 lost; /* The kernel has reported this many lost records. */

	pthread_mutex_t lock;
	struct writer writer;
	struct binaries binaries;
	struct hashmap event_of_id;
	struct error failure; /* This is the first failure. Nothing is written after it. */
	u64 first_time, last_time;
	u64 sole_id; /* Unless this is 0, samples with another id are dropped. */
	bool round_open;
	VEC(char) round_samples;
	struct spe_recording spe;
	struct tracker tracker; /* only if ->in_parts */
	struct {
		u64 samples, branches, lost, bytes;
	} earlier; /* These are the totals of the parts before the current one. */
	bool closed; /* the last part has been finished, and no other begun */
};

/* Return the time of a record that an event with @attr wrote. */
u64 record__time(const struct perf_event_header *record, const struct perf_event_attr *attr);

static inline u64 recording__part_samples(const struct recording *rec)
{
	return rec->samples - rec->earlier.samples;
}

/* Borrows its arguments. Nothing at the path changes yet. */
int recording__init(struct recording *rec, const struct plan *plan, const struct machine *machine,
		    const struct writer_options *file, struct error *err);
void recording__exit(struct recording *rec);

/*
 * These may be called from any thread. A failure, such as a full disk, is kept for
 * recording__flush(), and later records are dropped.
 */
void recording__write(struct recording *rec, const struct perf_event_header *record);
/*
 * Write a record of our own making, with the trailer that sample_id_all calls for.
 * @size is that of @body, which follows the header; it is padded with zeros.
 */
void recording__synthesize(struct recording *rec, u32 type, u16 misc, const void *body, size_t size,
			   pid_t pid, pid_t tid, u64 time);
/* Put the build id of the file that @map shows into that record, if it can be known. */
void recording__identify(struct recording *rec, struct perf_record_mmap2 *map);
/*
 * The kernel reports a loss with the next record that fits, so it never reports one at the very
 * end. Given the @total that the events have counted, write a record for the unreported rest.
 */
void recording__note_lost(struct recording *rec, u64 total);
/* From now on, drop the samples of all events but the one with @id. */
void recording__keep_only(struct recording *rec, u64 id);
/* Promise that no later record is older than any written before the previous call. */
void recording__end_round(struct recording *rec);

/*
 * The main thread calls these for an Arm SPE trace. The first describes the trace, given any of its
 * AUX areas. The second stores what is new in @area.
 */
void recording__begin_spe(struct recording *rec, const struct aux_area *area);
void recording__drain_spe(struct recording *rec, struct aux_area *area, int cpu);

/* Put the records so far in the file. Fails once writing has; -ERANGE is for --max-size. */
int recording__flush(struct recording *rec, struct error *err);
/* Write the header, with @argv as the command line. The file stays locked until the exit. */
int recording__finish(struct recording *rec, const char **argv, struct error *err);
/*
 * Between rounds: finish the file, rename it to *@part and begin another, which starts with the
 * mappings and names of the tasks. *@part may be set after a failure too; the caller frees it.
 */
int recording__switch(struct recording *rec, const char **argv, char **part, struct error *err);
/* Copy the binaries that are no longer at their paths to where a converter finds them. */
void recording__rescue_binaries(struct recording *rec);

#endif
