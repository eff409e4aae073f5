/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_SPE_TRACE_H
#define AUTOFDO_UTIL_PERFDATA_SPE_TRACE_H

#include "util/perfdata/datafile.h"
#include "util/perfdata/spe-decoder.h"

/*
 * This turns the records of an Arm SPE trace into samples. A record has no pid and no time, so both
 * come from the recording's other records. It is private to util/perfdata.
 */

/* An SPE record as it waits in the queue for its turn. */
struct spe_sample {
	struct perf_event_header header; /* Its type is SPE_SAMPLE_TYPE. */
	u64 time;
	struct spe_record record;
	u32 cpu, tid; /* These come from its AUXTRACE record; -1 means any. */
	/* It had no timestamp, so ->time is that of the newest record before its chunk. */
	bool untimed;
};

/* No record in a file is taken to be of this type, and it reads the same in both byte orders. */
#define SPE_SAMPLE_TYPE 0x53505053

/* A zero-initialized one stands for a recording with no such trace. */
struct spe_trace {
	bool present;
	size_t event; /* This is the SPE event's index in the recording. */
	/*
	 * This converts the system counter to perf's clock. ->mult is 0 if the file does not say
	 * how.
	 */
	struct {
		u64 shift, mult, zero, cycles, mask;
	} clock;
	struct hashmap pid_of_tid;
	struct hashmap exec_times; /* by pid */
	struct hashmap cpus; /* This maps a CPU to its struct cpu_history. */
	u32 first_pid; /* This is 1 more than the pid of the first process that ran, or 0. */
	bool several_ran; /* More than one process has run. */
};

/* Take in the bodies of AUXTRACE_INFO and TIME_CONV records. Damaged ones are ignored. */
void spe_trace__take_info(struct spe_trace *trace, struct datafile *rec, struct cursor *body);
void spe_trace__take_clock(struct spe_trace *trace, struct cursor *body);
/*
 * Return the time of @record on the clock of the recording's other records, or 0 if it is unknown.
 */
u64 spe_trace__time(const struct spe_trace *trace, const struct datafile *rec,
		    const struct spe_record *record);

/* Call these in time order. */
void spe_trace__note_thread(struct spe_trace *trace, u32 pid, u32 tid);
void spe_trace__note_exec(struct spe_trace *trace, u32 pid, u64 time);
void spe_trace__note_switch(struct spe_trace *trace, u32 cpu, u32 pid, u64 time);

/* Fill in @sample from @queued. If that is a branch, @branch receives it. */
void spe_trace__sample(struct spe_trace *trace, struct datafile *rec,
		       const struct spe_sample *queued, struct sample *sample,
		       struct branch_entry *branch);
void spe_trace__exit(struct spe_trace *trace);

#endif
