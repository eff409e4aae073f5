/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_SPE_TRACE_H
#define AUTOFDO_UTIL_PERFDATA_SPE_TRACE_H

#include "util/perfdata/datafile.h"
#include "util/perfdata/spe-decoder.h"

/*
 * This turns the records of an Arm SPE trace into samples. A record has no pid and no time, so
 * both come from the recording's other records. For util/data.
 */

/* An SPE record as it waits in the queue for its turn. */
struct spe_sample {
	struct perf_event_header header; /* its type is SPE_SAMPLE_TYPE */
	u64 time;
	struct spe_record record;
	u32 cpu, tid; /* of its piece of the trace; -1 for any */
	bool untimed; /* ->time is only that of the newest record before that piece */
};

/* No record in a file is taken to be of this type, and it reads the same in both byte orders. */
#define SPE_SAMPLE_TYPE 0x53505053

/* Zeroed is a recording with no such trace. */
struct spe_trace {
	bool present;
	size_t event; /* its index in the recording */
	/* From the system counter to perf's clock. ->mult is 0 if the file does not say. */
	struct {
		u64 shift, mult, zero, cycles, mask;
	} clock;
	struct hashmap pid_of_tid;
	struct hashmap exec_times; /* by pid */
	struct hashmap cpus; /* of struct cpu_history */
	u32 first_pid; /* the first to run, plus 1 */
	bool several_ran; /* of processes */
};

/* Take in the bodies of AUXTRACE_INFO and TIME_CONV records. Damaged ones are ignored. */
void spe_trace__take_info(struct spe_trace *trace, struct datafile *rec, struct cursor *body);
void spe_trace__take_clock(struct spe_trace *trace, struct cursor *body);
/* When @record was made, by the clock of the recording's other records; 0 if that is unknown. */
u64 spe_trace__time(const struct spe_trace *trace, const struct datafile *rec,
		    const struct spe_record *record);

/* Call these in time order. They return 0 or -ENOMEM. */
void spe_trace__note_thread(struct spe_trace *trace, u32 pid, u32 tid);
void spe_trace__note_exec(struct spe_trace *trace, u32 pid, u64 time);
void spe_trace__note_switch(struct spe_trace *trace, u32 cpu, u32 pid, u64 time);

/* Fill in @sample, whose branch, if it is one, goes in @branch. */
void spe_trace__sample(struct spe_trace *trace, struct datafile *rec,
		       const struct spe_sample *queued, struct sample *sample,
		       struct branch_entry *branch);
void spe_trace__exit(struct spe_trace *trace);

#endif
