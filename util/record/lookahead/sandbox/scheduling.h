/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_SCHEDULING_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SANDBOX_SCHEDULING_H

/* Getting a CPU ahead of the ordinary threads there, but never ahead of a real-time one. */

#include "util/record/pmu/cpuset.h"

/* False under SCHED_IDLE, which never preempts, and which only the privileged may leave. */
bool scheduling__can_preempt(void);
/*
 * Make the calling thread the first that @cpu runs, as far as it is allowed. If it cannot
 * preempt, it would get a turn there only when the others sleep, so it moves to the rest of @online.
 */
void scheduling__settle(int cpu, const struct cpuset *online);
/* Take the greatest weight that this thread may have. The threads that it starts inherit it. */
void scheduling__raise_weight(void);
/* How often the calling thread has left its CPU. */
long scheduling__switches(void);

#endif
