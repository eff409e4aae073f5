/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_EVENTS_VENDOR_H
#define AUTOFDO_UTIL_RECORD_EVENTS_VENDOR_H

#include "arch/pmu.h"

/* This finds the rules of a machine's vendor in arch/, or portable defaults if it has none. */

const struct pmu_vendor *machine__vendor(const struct machine *machine);
struct branch_recorder machine__branch_recorder(const struct machine *machine,
						const struct pmu *pmu);
/* Return the PMU that matches the vendor's ->spe_pmu, or NULL. */
const struct pmu *machine__spe_pmu(const struct machine *machine);

#endif
