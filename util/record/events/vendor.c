// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include "util/record/events/vendor.h"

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

const struct pmu *machine__spe_pmu(const struct machine *machine)
{
	const char *pattern = machine__vendor(machine)->spe_pmu;

	vec__for_each(&machine->pmus, pmu)
		if (pattern && !fnmatch(pattern, pmu->name, 0))
			return pmu;
	return NULL;
}

struct branch_recorder machine__branch_recorder(const struct machine *machine,
						const struct pmu *pmu)
{
	const struct pmu_vendor *vendor = machine__vendor(machine);

	if (vendor->branch_recorder)
		return vendor->branch_recorder(machine, pmu);
	return (struct branch_recorder){ .name = "the branch recorder", .terms = "branches" };
}
