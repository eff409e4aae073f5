/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_PMU_H
#define AUTOFDO_ARCH_PMU_H

#include "arch/arch.h"
#include "util/record/pmu/event.h"

/*
 * These are the facts about a vendor's PMUs that sysfs does not give. The hooks only propose
 * events, mostly as text in perf's syntax. Trial opens decide whether those are used.
 */

/* How one core PMU records branch stacks. */
struct branch_recorder {
	const char *name;
	const char *terms; /* These select the event for taken branches, or the nearest one. */
	bool precise; /* That event is best sampled precisely. */
	bool needs_period; /* It cannot sample at a frequency. */
	bool call_stacks; /* It can keep the open calls instead of the last branches. */
	/* If sysfs lists no branch recorder, this says why, or how to get one. */
	const char *missing;
};

/* Top-down level 1: shares of the pipeline's slots. */
struct topdown {
	double frontend, bad_speculation, retiring, backend;
};

struct topdown_recipe {
	const char *const *terms; /* one for each event, then NULL */
	/* @counts holds the counts of those events, scaled for multiplexing. */
	struct topdown (*compute)(const double *counts, const struct machine *machine,
				  const struct pmu *pmu);
	bool ungrouped; /* The events may not fit the counters together, so they are multiplexed. */
};

/* How one PMU samples memory accesses, as terms. */
struct mem_recipe {
	const char *loads, *stores; /* Each is NULL if the PMU has no such event. */
	const char *load_leader; /* loads must be in a group behind this event */
	const char *both; /* Some PMUs have only this one event for both loads and stores. */
	unsigned int least_latency; /* This is the lowest latency threshold that ->both accepts. */
	/* Before this Linux release, ->both may give no data address. */
	const char *addresses_since;
};

/* Any hook may be NULL. */
struct pmu_vendor {
	/* This is the vendor's name for precise sampling, or NULL if it has none. */
	const char *precise_name;
	const char *precise_pmu; /* This PMU samples precisely, if the core PMUs do not. */
	const char *precise_terms; /* an event to sample precisely that tracks execution counts */
	u64 precise_period;
	const char *spe_pmu; /* pattern for a PMU that writes its samples as an Arm SPE trace */

	struct branch_recorder (*branch_recorder)(const struct machine *machine,
						  const struct pmu *pmu);
	/* Return NULL if @pmu has no top-down events. */
	const struct topdown_recipe *(*topdown)(const struct machine *machine,
						const struct pmu *pmu);
	struct mem_recipe (*mem_recipe)(const struct pmu *pmu);
	/* Turn a sampling event into the form that this hardware takes, and samples soundly. */
	void (*adapt)(struct event *event, const struct machine *machine);
	/* Give a generic or cache event its PMU's own encoding; false if that is not known. */
	bool (*encode)(struct event *event);
	/*
	 * Return true if sysfs lacks the alias that it lists on every CPU that has this raw event.
	 */
	bool (*is_unlisted)(const struct event *event);
	/*
	 * Say why the kernel refused @event with @code, a -errno, or return NULL if no known rule
	 * does.
	 */
	const char *(*explain)(const struct event *event, const struct machine *machine, int code);
};

struct arch_pmu_ops {
	/* Patterns for the PMUs and aliases that some machines of the family have; NULL ends it. */
	const char *const *known_names;
	/* The vendors' names for the taken-branch event; NULL ends it. */
	const char *const *taken_branch_names;
	u64 user_regs; /* sample_regs_user, for unwinding by DWARF */
	/* Return NULL for an unknown vendor. */
	const struct pmu_vendor *(*vendor)(const struct machine *machine);
};

#endif
