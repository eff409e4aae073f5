// SPDX-License-Identifier: GPL-2.0
#include "util/plan/record.h"

/* Prime, so that it beats against the scheduler's tick and the program's own timers. */
#define TIMER_FREQ 9973

int plan__record(struct plan *plan, const struct machine *machine,
		 const struct record_request *request, enum method method,
		 const struct target *target, struct error *err)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_type = PLAN_SAMPLE_TYPE | PERF_SAMPLE_PERIOD,
		.read_format = PERF_FORMAT_LOST,
		.freq = !request->period,
		.sample_period = request->period       ?:
					 request->freq ?:
							 TIMER_FREQ,
		.exclude_kernel = !request->kernel,
		.exclude_hv = 1,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
	};
	struct cpuset cpus = machine->online;

	if (method != METHOD_TIMER)
		return error__set(err, -EOPNOTSUPP, "no events are known for it");
	if (target->cpu_text && cpuset__parse(&cpus, target->cpu_text, err))
		return -EINVAL;
	plan->method = method;
	return plan__add(plan, request->kernel ? "cpu-clock" : "cpu-clock:u", &attr, &cpus) ?
		       0 :
		       error__nomem(err);
}
