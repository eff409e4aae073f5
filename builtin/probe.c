// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "builtin/builtin.h"
#include "util/base/json.h"
#include "util/record/method/probe.h"

static void print_findings(const struct probe *probe, const struct machine *machine)
{
	printf("%s%s, CPUs %s; Linux %s; kernel.perf_event_paranoid is %d\n",
	       *machine->model_name ? machine->model_name : machine->uts.machine,
	       machine->guest ? " (virtual)" : "", cpuset__text(&machine->online).str,
	       machine->uts.release, machine->paranoid);
	vec__for_each(&probe->findings, finding) {
		bool first = finding == probe->findings.v || finding->pmu != finding[-1].pmu;
		bool repeats = !first && !finding->works &&
			       !strcmp(finding->detail, finding[-1].detail);

		if (first && finding->pmu)
			printf("\nPMU %s, CPUs %s\n", finding->pmu->name,
			       cpuset__text(&finding->pmu->cpus).str);
		else if (first)
			printf("\nThe machine\n");
		printf("  %-10s %s%s%s\n", finding->feature, finding->works ? "yes" : "no",
		       *finding->detail ? ": " : "", repeats ? "as above" : finding->detail);
	}
	if (probe->best)
		printf("\n'perf autofdo record' will use %s.\n", method_names[probe->best]);
	else
		printf("\n'perf autofdo record' has no method that works here.\n");
}

static void print_json(const struct probe *probe, const struct machine *machine)
{
	struct json json = { .fp = stdout };

	json__begin_object(&json, NULL);
	json__string(&json, "method", probe->best ? method_names[probe->best] : NULL);
	json__string(&json, "cpu", machine->model_name);
	json__string(&json, "kernel", machine->uts.release);
	json__bool(&json, "guest", machine->guest);
	json__s64(&json, "paranoid", machine->paranoid);
	json__begin_array(&json, "findings");
	vec__for_each(&probe->findings, finding) {
		json__begin_object(&json, NULL);
		json__string(&json, "pmu", finding->pmu ? finding->pmu->name : NULL);
		json__string(&json, "feature", finding->feature);
		json__bool(&json, "works", finding->works);
		json__string(&json, "detail", finding->detail);
		json__end_object(&json);
	}
	json__end_array(&json);
	json__end_object(&json);
}

int cmd_probe(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo probe [OPTIONS]", NULL };
	bool json = false;
	const struct option options[] = {
		OPT_BOOLEAN(0, "json", &json, "print the findings as JSON"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct machine machine;
	struct probe probe;
	struct error err;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options_msg(usage, options, "probe takes no operand");
	if (machine__init(&machine, arch__host(), &err))
		return builtin__fail(&err);
	probe__run(&probe, &machine);
	if (json)
		print_json(&probe, &machine);
	else
		print_findings(&probe, &machine);
	probe__exit(&probe);
	machine__exit(&machine);
	return 0;
}
