// SPDX-License-Identifier: GPL-2.0
#include "arch/pmu.h"

static const struct pmu_vendor portable_vendor = {
	.precise_name = "precise sampling",
	.precise_terms = "cycles",
	.precise_period = 1000003,
};

const struct pmu_vendor *machine__vendor(const struct machine *machine)
{
	const struct arch_pmu_ops *ops = machine->arch->pmu;

	return (ops ? ops->vendor(machine) : NULL) ?: &portable_vendor;
}

struct branch_recorder machine__branch_recorder(const struct machine *machine,
						const struct pmu *pmu)
{
	const struct pmu_vendor *vendor = machine__vendor(machine);

	if (vendor->branch_recorder)
		return vendor->branch_recorder(machine, pmu);
	return (struct branch_recorder){ .name = "the branch recorder", .terms = "branches" };
}
