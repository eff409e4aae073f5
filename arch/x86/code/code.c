// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include "arch/x86/code/code.h"

/* What the CPU can store by itself, from LARGE_PEBS_FLAGS and intel_ds_init() in the kernel. */
#define LARGE_PEBS_FIELDS                                                                         \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_PERIOD |                    \
	 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_PHYS_ADDR |                 \
	 PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_REGS_INTR |           \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_BRANCH_STACK)

static bool is_amd(const char *cpu)
{
	return cpu && (strstr(cpu, "AMD") || strstr(cpu, "Hygon"));
}

static bool follows_execution(u64 config, const char *cpu)
{
	/* The event select. Only AMD has its upper four bits. */
	switch ((config & 0xff) | (config >> 24 & 0xf00)) {
	case 0x00: /* Intel's fixed counters, and IBS */
	case 0xc0: /* instructions retired */
	case 0xc2: /* micro-ops retired on Intel, branches on AMD */
	case 0xc4: /* branches retired */
		return true;
	case 0x3c: /* cycles */
	case 0x88: /* branches executed */
		return !is_amd(cpu);
	case 0x76: /* cycles */
	case 0xc1: /* micro-ops retired */
		return !cpu || is_amd(cpu);
	default:
		return false;
	}
}

static const char *batching(const struct perf_event_attr *attr, const char *cpu)
{
	u64 fields = LARGE_PEBS_FIELDS | (attr->use_clockid ? 0 : PERF_SAMPLE_TIME);

	/* Their precise events are IBS, which interrupts for each sample. */
	if (is_amd(cpu))
		return NULL;
	if (!attr->precise_ip || attr->freq || (attr->wakeup_events && !attr->watermark) ||
	    (attr->sample_type & ~fields))
		return NULL;
	return "large PEBS";
}

#ifdef __x86_64__
/* DR0 holds the address, and the lowest bit of DR7 enables it. */
static bool set_breakpoint(pid_t tid, u64 addr)
{
	return (!addr ||
		!ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, u_debugreg[0]), addr)) &&
	       !ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, u_debugreg[7]), addr ? 1L : 0L);
}
#endif

const struct arch_code_ops x86_code_ops = {
#ifdef HAVE_ZYDIS_SUPPORT
	.decode = x86__decode,
	.names_addresses = true,
#endif
#ifdef __x86_64__
	.set_breakpoint = set_breakpoint,
#endif
	.batching = batching,
	.follows_execution = follows_execution,
};
