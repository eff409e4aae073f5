// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/record/plan/spe.h"

/* A frequency of 4,000 becomes a period of 32,000, which gives some 40,000 branches a second. */
#define PERIOD_AT_1_HZ 128000000
/* The interval register has only bits 8 to 31. The kernel drops the others in silence. */
#define PERIOD_STEP 256
#define MAX_PERIOD 0xffffff00ULL
/* The trace comes to light in steps of this size, unless the task stops running first. */
#define WATERMARK (64 << 10)

#define CALL_CHAINS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

static void spe__set_period(struct event *event, const struct sampling *sampling, struct plan *plan)
{
	struct perf_event_attr *attr = &event->attr;
	u64 asked = attr->sample_period, least = pmu__cap(event->pmu, "min_interval");
	u64 period = max(attr->freq ? PERIOD_AT_1_HZ / asked : asked, least);
	bool tells = attr->freq ? sampling->request->freq : period % PERIOD_STEP || period != asked;

	period = round_up(min_t(u64, period ?: 1, MAX_PERIOD), PERIOD_STEP);
	attr->freq = 0;
	attr->sample_period = period;
	if (!tells)
		return;
	plan__note(plan, "%s takes only a period, of at least %llu and in steps of %d; using %llu",
		   event->pmu->name, (unsigned long long)least, PERIOD_STEP,
		   (unsigned long long)period);
}

void spe__adapt(struct event *event, const struct sampling *sampling, struct plan *plan)
{
	const char *timestamps = pmu_folder__find(&event->pmu->formats, "ts_enable");
	struct perf_event_attr *attr = &event->attr;

	event->is_spe = true;
	/* A record's time, and the context switches of its CPU, tell whose it is. */
	if (timestamps)
		pmu_format__set(timestamps, 1, attr, NULL);
	attr->aux_watermark = WATERMARK;
	attr->precise_ip = 0;
	if (attr->sample_type & CALL_CHAINS)
		plan__warn(plan, "Arm SPE records no call chains");
	if (attr->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE)
		plan__warn(plan, "Arm SPE records no page sizes");
	attr->sample_type &= ~(CALL_CHAINS | PERF_SAMPLE_DATA_PAGE_SIZE);
	attr->sample_regs_user = attr->sample_stack_user = 0;
	spe__set_period(event, sampling, plan);
}

const char *spe__why_missing(const struct machine *machine)
{
	if (!machine->nr_core_pmus)
		return "this machine has no PMU, and so no Arm SPE; bare-metal Arm servers have both";
	return "the kernel lists no Arm SPE; it needs bare metal with a CPU that has it, the module arm_spe_pmu, and kpti=off";
}
