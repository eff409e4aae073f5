/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_FORMAT_H
#define AUTOFDO_UTIL_PERFDATA_FORMAT_H

#include <stdbool.h>
#include <linux/perf_event.h>

/* These are the constants of the perf.data format that libperf does not define. */

#define PERF_DATA_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */

/* The kind of trace, in an AUXTRACE_INFO record. */
#define AUXTRACE_ARM_SPE 4

/* Return whether such a record says that the task in its trailer now runs on the CPU there. */
static inline bool record_starts_task(__u32 type, __u16 misc)
{
	return type == PERF_RECORD_ITRACE_START ||
	       ((type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) &&
		!(misc & PERF_RECORD_MISC_SWITCH_OUT));
}

/* The optional sections, by their bit in the header. */
enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
};

#endif
