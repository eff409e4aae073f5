// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/pmu/vendors.h"

static const struct pmu_vendor *x86__vendor(const struct machine *machine)
{
	if (!strcmp(machine->vendor, "GenuineIntel"))
		return &intel_vendor;
	if (!strcmp(machine->vendor, "AuthenticAMD") || !strcmp(machine->vendor, "HygonGenuine"))
		return &amd_vendor;
	return NULL;
}

static const char *const known_names[] = {
	"cpu",	      "cpu_core",   "cpu_atom",	 "cpu_lowpower", "ibs_op",
	"ibs_fetch",  "slots",	    "topdown-*", "mem-loads",	 "mem-loads-aux",
	"mem-stores", "branch-brs", NULL,
};

static const char *const taken_branch_names[] = {
	"br_inst_retired.near_taken",
	"ex_ret_brn_tkn",
	NULL,
};

const struct arch_pmu_ops x86_pmu_ops = {
	.known_names = known_names,
	.taken_branch_names = taken_branch_names,
	/* The general registers, but for the data segments, which 64-bit kernels refuse. */
	.user_regs = 0xff0fff,
	.vendor = x86__vendor,
};
