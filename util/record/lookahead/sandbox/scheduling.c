// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include "util/base/clock.h"
#include "util/record/lookahead/sandbox/scheduling.h"

/* The scheduler lets the thread with the shortest slice go first, and this is the least. */
#define SLICE_NS (100 * NSEC_PER_USEC)
#define LEAST_NICE (-20)

/* The kernel's struct sched_attr, which only recent C libraries declare. */
struct scheduling {
	u32 size, policy;
	u64 flags;
	s32 nice;
	u32 priority;
	u64 runtime, deadline, period;
};

static bool set_scheduling(u32 policy, u64 slice)
{
	struct scheduling attr = { .size = sizeof(attr),
				   .policy = policy,
				   .nice = getpriority(PRIO_PROCESS, 0),
				   .runtime = slice };

	return !syscall(SYS_sched_setattr, 0, &attr, 0);
}

static bool is_idle(void)
{
	return (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_IDLE;
}

bool scheduling__can_preempt(void)
{
	return !is_idle() || (set_scheduling(SCHED_OTHER, 0) && set_scheduling(SCHED_IDLE, 0));
}

void scheduling__settle(int cpu, const struct cpuset *online)
{
	struct cpuset cpus = {};

	prctl(PR_SET_TIMERSLACK, 1);
	set_scheduling(SCHED_OTHER, SLICE_NS);
	if (is_idle()) {
		cpus = *online;
		cpuset__remove(&cpus, cpu);
	} else {
		cpuset__add(&cpus, cpu);
	}
	cpuset__set_affinity(&cpus, 0);
}

void scheduling__raise_weight(void)
{
	setpriority(PRIO_PROCESS, 0, LEAST_NICE);
	set_scheduling(SCHED_OTHER, 0);
}

long scheduling__switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}
