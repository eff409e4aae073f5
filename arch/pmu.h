/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_PMU_H
#define AUTOFDO_ARCH_PMU_H

#include "arch/arch.h"
#include "util/record/pmu/event.h"

/*
 * What a vendor knows about its PMUs that sysfs does not say. Hooks only propose, mostly as
 * text in perf's event syntax: trial opens decide.
 */

/* How one core PMU records branch stacks. */
struct branch_recorder {
	const char *name;
	const char *terms; /* its event for taken branches, or the nearest to it */
	bool precise; /* that event is best sampled precisely */
	bool needs_period; /* it cannot sample at a frequency */
	bool call_stacks; /* it can keep the open calls instead of the last branches */
	const char *missing; /* if sysfs lists no recorder: why, or what would give one */
};

/* Top-down level 1: shares of the pipeline's slots. */
struct topdown {
	double frontend, bad_speculation, retiring, backend;
};

struct topdown_recipe {
	const char *const *terms; /* one for each event, then NULL */
	/* @counts are those events', scaled. */
	struct topdown (*compute)(const double *counts, const struct machine *machine,
				  const struct pmu *pmu);
	bool ungrouped; /* they may not fit the counters together, so they take turns */
};

/* How one PMU samples memory accesses, as terms. */
struct mem_recipe {
	const char *loads, *stores; /* NULL if it lacks them */
	const char *load_leader; /* loads must be in a group behind this event */
	const char *both; /* else one event that cannot tell loads from stores in advance */
	unsigned int least_latency; /* the lowest threshold that this one event takes */
	const char *addresses_since; /* the Linux before which that event may give no data address */
};

/* Any hook may be NULL. */
struct pmu_vendor {
	const char *precise_name; /* what it calls precise sampling; NULL if it has none */
	const char *precise_pmu; /* the PMU that does it, where the cores' own do not */
	const char *precise_terms; /* an event to sample precisely that tracks execution counts */
	u64 precise_period;
	const char *spe_pmu; /* pattern for a PMU that writes its samples as an Arm SPE trace */

	struct branch_recorder (*branch_recorder)(const struct machine *machine,
						  const struct pmu *pmu);
	/* NULL where @pmu has none. */
	const struct topdown_recipe *(*topdown)(const struct machine *machine,
						const struct pmu *pmu);
	struct mem_recipe (*mem_recipe)(const struct pmu *pmu);
	/* Turn a sampling event into the form that this hardware takes, and samples soundly. */
	void (*adapt)(struct event *event, const struct machine *machine);
	/* Give a generic or cache event its PMU's own encoding; false if that is not known. */
	bool (*encode)(struct event *event);
	/* Whether sysfs would name this raw event if the CPU had it, and does not. */
	bool (*is_unlisted)(const struct event *event);
	/* Why the kernel refused @event with @code, a -errno; NULL if there is no known rule. */
	const char *(*explain)(const struct event *event, const struct machine *machine, int code);
};

struct arch_pmu_ops {
	/* Patterns for the PMUs and aliases that some machines of the family have; NULL ends it. */
	const char *const *known_names;
	/* The vendors' names for the taken-branch event; NULL ends it. */
	const char *const *taken_branch_names;
	u64 user_regs; /* sample_regs_user, for unwinding by DWARF */
	/* NULL for an unknown vendor. */
	const struct pmu_vendor *(*vendor)(const struct machine *machine);
};

#endif
