// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>
#include "arch/arch.h"
#include "builtin/mem.h"
#include "util/record/events/vendor.h"
#include "util/record/plan/perf-args.h"
#include "util/record/plan/print.h"

/* Plan the events for perf's recorder. The result is that of mem__perf_record_args(). */
static int plan_for_perf(struct perf_args *args, struct mem *mem, struct error *err)
{
	/* With no command, perf records every task. */
	const char *end[] = { *args->command ? "--" : "--all-cpus", *args->command, NULL };
	struct cpuset affinity;

	vec__for_each(&args->for_us, word)
		if (strstarts(*word, "--pid") || strstarts(*word, "--tid"))
			end[0] = "--";
	vec__append(&args->for_us, end, ARRAY_SIZE(end));
	mem__parse(mem, args->for_us.nr - 1 - !*args->command, args->for_us.v);
	if (mem->list)
		return MEM_OWN_RECORDER;

	cpuset__get_affinity(&affinity, 0);
	if (target__parse(&mem->recorder.target, err) ||
	    mem__plan(mem, *args->command ? 0 : -1, err))
		return MEM_FAILED;
	if (plan__needs_own_recorder(&mem->plan)) {
		cpuset__set_affinity(&affinity, 0);
		return MEM_OWN_RECORDER;
	}
	plan__tell(&mem->plan, &mem->recorder.messages);
	perf_args__add_plan(args, &mem->plan);
	return args->for_perf.nr - 1;
}

int mem__perf_record_args(const char **argv, const char ***record_argv)
{
	struct mem mem = { .recorder.signals.fd = -1 };
	struct perf_args args = {};
	struct error err;
	int ret = MEM_LEFT_TO_PERF;

	if (perf_args__split(&args, argv)) {
		if (machine__init(&mem.recorder.machine, arch__host(), &err))
			ret = MEM_FAILED;
		else if (!machine__spe_pmu(&mem.recorder.machine))
			ret = args.own_recorder ? MEM_OWN_RECORDER :
						  plan_for_perf(&args, &mem, &err);
	}

	if (ret == MEM_FAILED)
		builtin__fail(&err);
	if (ret > 0)
		*record_argv = args.for_perf.v;
	else
		vec__exit(&args.for_perf);
	vec__exit(&args.for_us);
	plan__exit(&mem.plan);
	recorder__exit(&mem.recorder);
	return ret;
}
