/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_PMU_PMU_H
#define AUTOFDO_UTIL_RECORD_PMU_PMU_H

#include <linux/perf_event.h>
#include <linux/types.h>
#include "util/base/vec.h"
#include "util/record/pmu/cpuset.h"

/* This reads a PMU's description from sysfs: its formats, named events and capabilities. */

struct pmu_file {
	char *name, *text;
};

/* One folder of a PMU, sorted by name. */
typedef VEC(struct pmu_file) pmu_folder;

/* This is what sysfs says of one PMU. Only a trial open proves it: see events/trial.h. */
struct pmu {
	char *name;
	u32 type;
	bool core; /* It counts what the CPUs in @cpus execute. */
	bool shared; /* It has a cpumask: one CPU counts for a whole package. */
	struct cpuset cpus; /* the online CPUs to open it on */
	pmu_folder formats, aliases, caps;
};

/* Read the PMU in @dir/@name. After a failure @pmu holds nothing. */
int pmu__init(struct pmu *pmu, const char *dir, const char *name, const struct cpuset *online,
	      struct error *err);
void pmu__exit(struct pmu *pmu);

/* Return the text of the file called @name, in any case, or NULL. */
const char *pmu_folder__find(const pmu_folder *folder, const char *name);

/* Return a numeric capability, or 0 if it is not listed. */
int pmu__cap(const struct pmu *pmu, const char *name);
bool pmu__has_alias(const struct pmu *pmu, const char *name);
/* Return whether @pmu has all the aliases in @names, which end with NULL. */
bool pmu__has_aliases(const struct pmu *pmu, const char *const *names);
bool pmu__has_format(const struct pmu *pmu, const char *name);

/*
 * Put @value in the bits of @attr that @format, such as "config:0-7,32-35", names.
 * Fails with -ERANGE if it does not fit, and -EBADMSG if @format is malformed.
 */
int pmu_format__set(const char *format, u64 value, struct perf_event_attr *attr, struct error *err);

#endif
