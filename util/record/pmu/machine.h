/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PMU_MACHINE_H
#define AUTOFDO_UTIL_RECORD_PMU_MACHINE_H

#include <sys/utsname.h>
#include "util/record/pmu/pmu.h"

/* This describes the machine that we run on: its CPUs, its PMUs and its kernel's settings. */

struct arch;

/* What sysfs, procfs and uname say of this machine. */
struct machine {
	const struct arch *arch;
	struct utsname uts;
	struct cpuset online;
	VEC(struct pmu) pmus; /* core PMUs first, by their first CPU; then the rest, by name */
	size_t nr_core_pmus;

	/* The first processor in cpuinfo; empty or 0 where it does not say. */
	char vendor[32], model_name[128];
	int family, model, stepping;
	u32 midr; /* On Arm, this is the main ID register. */
	bool guest; /* It runs under a hypervisor. */

	/* The sysctls kernel.perf_event_* and kernel.kptr_restrict, or their defaults. */
	int paranoid, max_sample_rate, kptr_restrict;
};

/*
 * Pass arch__host() as @arch. A PMU that cannot be read is left out, and with no sysfs there are no PMUs. After a
 * failure @machine holds nothing.
 */
int machine__init(struct machine *machine, const struct arch *arch, struct error *err);
void machine__exit(struct machine *machine);

/* Return the PMU called @name, or NULL. */
const struct pmu *machine__find_pmu(const struct machine *machine, const char *name);

/* The CPUs that are online now, which may differ from ->online. */
int machine__read_online(struct cpuset *online, struct error *err);

/*
 * The kernel lowers perf_event_max_sample_rate whenever anyone's samples take too long. Bring
 * @attr's frequency down to the present limit; false if it is not above that.
 */
bool machine__limit_frequency(struct perf_event_attr *attr);

/* Return whether @machine has several kinds of core, each with its own PMU. */
static inline bool machine__is_hybrid(const struct machine *machine)
{
	return machine->nr_core_pmus > 1;
}

#define machine__for_each_core_pmu(machine, item)        \
	for (const struct pmu *item = (machine)->pmus.v; \
	     item && item < (machine)->pmus.v + (machine)->nr_core_pmus; item++)

#endif
