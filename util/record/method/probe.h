/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_METHOD_PROBE_H
#define AUTOFDO_UTIL_RECORD_METHOD_PROBE_H

#include "util/record/plan/plan.h"

/* This finds what the machine can measure, by making the plans that the commands would make. */

struct finding {
	const struct pmu *pmu; /* NULL for the machine as a whole */
	const char *feature;
	bool works;
	char detail[512]; /* This says how it works, or why not and what would enable it. */
};

struct probe {
	VEC(struct finding) findings; /* by PMU, and then the machine's */
	enum method best; /* what `record` takes for a command; auto if nothing works */
};

/* Try each feature, leaving the machine as it was. The findings borrow from @machine. */
void probe__run(struct probe *probe, const struct machine *machine);
void probe__exit(struct probe *probe);

#endif
