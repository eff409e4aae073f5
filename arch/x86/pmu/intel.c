// SPDX-License-Identifier: GPL-2.0
#include <time.h>
#include <linux/kernel.h>
#include "arch/x86/pmu/vendors.h"

#define CONFIG_SLOTS 0x400
#define CONFIG_ANY_THREAD (1 << 21)
/* The top-down metrics have event 0 and a unit mask from 0x80 up. */
#define CONFIG_METRIC_MASK 0xf8ff
#define CONFIG_METRIC 0x8000
#define ALL_BRANCHES "event=0xc4,umask=0x00"

/*
 * Taken branches, by family and model. sysfs has no alias for them, and a wrong unit mask
 * counts something else in silence, so a model that is not here samples all branches.
 */
static const struct taken_branches {
	const char *terms;
	const char *small_terms; /* The efficient cores of a hybrid CPU take these terms instead. */
	int family;
	u8 models[48];
} taken_branches[] = {
	/* Nehalem, Westmere */
	{ "event=0x88,umask=0x40", NULL, 6, { 0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f } },
	/* Sandy Bridge to Granite Rapids */
	{ "event=0xc4,umask=0x20", NULL, 6, { 0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46,
					      0x3d, 0x47, 0x4f, 0x56, 0x4e, 0x5e, 0x55, 0x8e,
					      0x9e, 0xa5, 0xa6, 0x66, 0x6a, 0x6c, 0x7d, 0x7e,
					      0xa7, 0x8c, 0x8d, 0x8f, 0xcf, 0xad, 0xae, 0xd7 } },
	/* Alder, Raptor, Meteor, Arrow and Lunar Lake */
	{ "event=0xc4,umask=0x20",
	  "event=0xc4,umask=0xc0",
	  6,
	  { 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5, 0xc5, 0xc6, 0xbd } },
	/* Panther Lake, Clearwater Forest */
	{ "event=0xc4,umask=0xfb", NULL, 6, { 0xcc, 0xd5, 0xe5, 0xdd } },
	/* Silvermont, Airmont, Goldmont */
	{ "event=0xc4,umask=0x80", NULL, 6, { 0x37, 0x4a, 0x4d, 0x4c, 0x5a, 0x5c, 0x5f, 0x7a } },
	/* Alder Lake N, Sierra Forest, Grand Ridge */
	{ "event=0xc4,umask=0xc0", NULL, 6, { 0xbe, 0xaf, 0xb6 } },
	/* Nova Lake. Intel lists no such event for its efficient cores. */
	{ "event=0xc4,umask=0xfb", ALL_BRANCHES, 18, { 0x01, 0x03 } },
};

static const char *taken_branch_terms(const struct machine *machine, const struct pmu *pmu)
{
	bool small = !strcmp(pmu->name, "cpu_atom") || !strcmp(pmu->name, "cpu_lowpower");

	for (size_t i = 0; i < ARRAY_SIZE(taken_branches); i++) {
		const struct taken_branches *row = &taken_branches[i];

		for (const u8 *model = row->models; *model; model++)
			if (row->family == machine->family && *model == machine->model)
				return small && row->small_terms ? row->small_terms : row->terms;
	}
	return ALL_BRANCHES;
}

static struct branch_recorder intel__branch_recorder(const struct machine *machine,
						     const struct pmu *pmu)
{
	return (struct branch_recorder){
		.name = "LBR",
		.terms = taken_branch_terms(machine, pmu),
		.precise = true,
		.call_stacks = true,
		.missing =
			machine->guest ?
				"the hypervisor hides LBR; with QEMU, -cpu host,migratable=no passes it on" :
				"the kernel does not know this CPU's LBR; a newer kernel may",
	};
}

static struct topdown from_metrics(const double *counts)
{
	double slots = counts[0] + counts[1] + counts[2] + counts[3];

	return (struct topdown){ .retiring = counts[0] / slots,
				 .bad_speculation = counts[1] / slots,
				 .frontend = counts[2] / slots,
				 .backend = counts[3] / slots };
}

static struct topdown from_led_metrics(const double *counts,
				       const struct machine *machine __maybe_unused,
				       const struct pmu *pmu __maybe_unused)
{
	return from_metrics(counts + 1);
}

static struct topdown from_plain_metrics(const double *counts,
					 const struct machine *machine __maybe_unused,
					 const struct pmu *pmu __maybe_unused)
{
	return from_metrics(counts);
}

static struct topdown from_bubbles(const double *counts,
				   const struct machine *machine __maybe_unused,
				   const struct pmu *pmu __maybe_unused)
{
	double slots = counts[0], issued = counts[1], retired = counts[2];
	struct topdown shares = { .retiring = retired / slots,
				  .frontend = counts[3] / slots,
				  .bad_speculation = (issued - retired + counts[4]) / slots };

	shares.backend = 1 - shares.retiring - shares.frontend - shares.bad_speculation;
	return shares;
}

/* With SMT two of the aliases count both threads of a core, and are scaled to half of that. */
static struct topdown from_thread_bubbles(const double *counts, const struct machine *machine,
					  const struct pmu *pmu)
{
	const double own[] = { 2 * counts[0], counts[1], counts[2], counts[3], 2 * counts[4] };

	return from_bubbles(own, machine, pmu);
}

static const struct topdown_recipe *intel__topdown(const struct machine *machine __maybe_unused,
						   const struct pmu *pmu)
{
	static const char *const metrics[] = {
		"slots",
		"topdown-retiring",
		"topdown-bad-spec",
		"topdown-fe-bound",
		"topdown-be-bound",
		NULL,
	};
	static const char *const bubbles[] = {
		"topdown-total-slots",	 "topdown-slots-issued",     "topdown-slots-retired",
		"topdown-fetch-bubbles", "topdown-recovery-bubbles", NULL,
	};
	/* Both threads' counts say little of one task, and need privileges. */
	static const char *const thread_bubbles[] = {
		"topdown-total-slots,any=0",	  "topdown-slots-issued",
		"topdown-slots-retired",	  "topdown-fetch-bubbles",
		"topdown-recovery-bubbles,any=0", NULL,
	};
	/*
	 * The first whose aliases are all listed: Ice Lake on; Tremont on; older cores. Those
	 * have four counters and one for cycles, which the NMI watchdog holds: a group of five
	 * would open and never run.
	 */
	static const struct topdown_recipe recipes[] = {
		{ metrics, .compute = from_led_metrics },
		{ metrics + 1, .compute = from_plain_metrics },
		{ bubbles, .compute = from_bubbles, .ungrouped = true },
	};
	static const struct topdown_recipe smt = { thread_bubbles, .compute = from_thread_bubbles,
						   .ungrouped = true };

	if (pmu__has_aliases(pmu, bubbles) &&
	    strstr(pmu_folder__find(&pmu->aliases, *bubbles), "any=1"))
		return &smt;
	for (size_t i = 0; i < ARRAY_SIZE(recipes); i++)
		if (pmu__has_aliases(pmu, recipes[i].terms))
			return &recipes[i];
	return NULL;
}

static const char *listed(const struct pmu *pmu, const char *alias)
{
	return pmu__has_alias(pmu, alias) ? alias : NULL;
}

static struct mem_recipe intel__mem_recipe(const struct pmu *pmu)
{
	return (struct mem_recipe){ .loads = listed(pmu, "mem-loads"),
				    .stores = listed(pmu, "mem-stores"),
				    .load_leader = listed(pmu, "mem-loads-aux") };
}

/*
 * With a fixed period the CPU may buffer many precise samples, which carry no pid, and some
 * kernels fail to empty that buffer when they switch tasks. Even a task's own samples then
 * come late, after the mappings that replaced theirs. The CPU cannot stamp them by a clock
 * of our choice, so asking for one keeps large PEBS off, and keeps the period.
 */
static void intel__adapt(struct event *event, const struct machine *machine __maybe_unused)
{
	if (!event->pmu || !event->attr.precise_ip || event->attr.freq)
		return;
	event->attr.use_clockid = 1;
	event->attr.clockid = CLOCK_MONOTONIC;
	event->guarded = "has its own clock, which keeps large PEBS from blaming the wrong task";
}

static const char *intel__explain(const struct event *event, const struct machine *machine,
				  int code)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!event->pmu || !event->pmu->core)
		return NULL;
	if (code == -EACCES && attr->type == event->pmu->type && attr->config & CONFIG_ANY_THREAD &&
	    machine->paranoid > 0)
		return "any=1 counts the core's other thread too, which needs root or 'sysctl kernel.perf_event_paranoid=0'";
	if (code == -ENODATA)
		return "these cores sample loads only in a group behind mem-loads-aux";
	if (code != -EINVAL || attr->type != event->pmu->type)
		return NULL;
	if (attr->config == CONFIG_SLOTS && machine->guest)
		return "sysfs lists slots, but the hypervisor gives this guest no counter for it";
	if ((attr->config & CONFIG_METRIC_MASK) == CONFIG_METRIC)
		return "top-down metrics can only be counted, in a group that slots leads";
	return NULL;
}

const struct pmu_vendor intel_vendor = {
	.precise_name = "PEBS",
	.precise_terms = "instructions",
	.precise_period = 1000003,
	.branch_recorder = intel__branch_recorder,
	.topdown = intel__topdown,
	.mem_recipe = intel__mem_recipe,
	.adapt = intel__adapt,
	.explain = intel__explain,
};
