// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include "util/record/events/parse.h"
#include "util/record/events/vendor.h"
#include "util/record/plan/mem.h"
#include "util/record/plan/spe.h"
#include "util/record/events/trial.h"

#define DEFAULT_LATENCY 30

struct mem_planner {
	struct sampling sampling;
	const struct mem_request *request;
	unsigned int kinds;
	struct plan *plan;
	event_list list;
	struct error *err;
};

static int mem_planner__add(struct mem_planner *planner, const struct pmu *pmu, const char *terms,
			    unsigned int latency)
{
	char threshold[32] = "";
	struct event *event;
	int ret;

	if (latency && pmu__has_format(pmu, "ldlat"))
		snprintf(threshold, sizeof(threshold), "%sldlat=%u", *terms ? "," : "", latency);
	ret = event_list__add(&planner->list, planner->sampling.machine, planner->err, "%s/%s%s/",
			      pmu->name, terms, threshold);
	if (ret)
		return ret;
	event = &planner->list.v[planner->list.nr - 1];
	event->attr.precise_ip = pmu->core ? EVENT_MAX_PRECISE : 0;
	sampling__apply(&planner->sampling, event, 0, 0, planner->plan);
	return 0;
}

/* The leader is there for the hardware's sake. Its samples would say nothing, so it takes none. */
static int mem_planner__add_loads(struct mem_planner *planner, const struct pmu *pmu,
				  const struct mem_recipe *recipe)
{
	int ret = recipe->load_leader ? mem_planner__add(planner, pmu, recipe->load_leader, 0) : 0;
	struct event *loads;

	if (!ret)
		ret = mem_planner__add(planner, pmu, recipe->loads,
				       planner->request->latency ?: DEFAULT_LATENCY);
	if (ret)
		return ret;
	loads = &planner->list.v[planner->list.nr - 1];
	/* Some cores have one counter for the highest precision, and two events would take turns. */
	if (recipe->stores && planner->kinds & MEM_STORES)
		loads->attr.precise_ip = EVENT_MAX_PRECISE - 1;
	if (!recipe->load_leader)
		return 0;
	loads->member = true;
	loads[-1].attr.freq = loads[-1].attr.sample_period = loads[-1].attr.precise_ip = 0;
	loads[-1].guarded = NULL;
	return 0;
}

static int mem_planner__add_both(struct mem_planner *planner, const struct pmu *pmu,
				 const struct mem_recipe *recipe)
{
	unsigned int latency = planner->request->latency;
	bool takes_latency = pmu__has_format(pmu, "ldlat") && latency >= recipe->least_latency;

	if (planner->kinds != (MEM_LOADS | MEM_STORES))
		plan__note(
			planner->plan,
			"%s samples loads and stores together; 'perf mem report --sort type' tells them apart",
			pmu->name);
	if (latency && !takes_latency)
		plan__warn(planner->plan, "ignoring --ldlat %u: %s has no such threshold here",
			   latency, pmu->name);
	return mem_planner__add(planner, pmu, recipe->both, takes_latency ? latency : 0);
}

/* As in perf, the threshold for loads holds for the stores beside them too. */
static int mem_planner__add_spe(struct mem_planner *planner, const struct pmu *pmu)
{
	const struct mem_request *request = planner->request;
	bool loads = planner->kinds & MEM_LOADS;
	char terms[128];

	snprintf(terms, sizeof(terms), "load_filter=%d,store_filter=%d,min_latency=%u,jitter=1%s",
		 loads, !!(planner->kinds & MEM_STORES),
		 loads ? request->latency ?: DEFAULT_LATENCY : 0,
		 request->physical ? ",pa_enable=1" : "");
	return mem_planner__add(planner, pmu, terms, 0);
}

static int mem_planner__add_pmu(struct mem_planner *planner, const struct pmu *pmu)
{
	const struct pmu_vendor *vendor = machine__vendor(planner->sampling.machine);
	struct mem_recipe recipe;
	int ret = 0;

	if (pmu == machine__spe_pmu(planner->sampling.machine))
		return mem_planner__add_spe(planner, pmu);
	if (!vendor->mem_recipe)
		return 0;
	recipe = vendor->mem_recipe(pmu);
	if (recipe.both)
		return mem_planner__add_both(planner, pmu, &recipe);
	if (recipe.loads && planner->kinds & MEM_LOADS)
		ret = mem_planner__add_loads(planner, pmu, &recipe);
	if (!ret && recipe.stores && planner->kinds & MEM_STORES)
		ret = mem_planner__add(planner, pmu, recipe.stores, 0);
	return ret;
}

static int explain_no_events(const struct machine *machine, struct error *err)
{
	if (machine__vendor(machine)->spe_pmu)
		return error__set(err, -ENOENT, "%s", spe__why_missing(machine));
	if (machine->guest)
		return error__set(
			err, -ENOENT,
			"this virtual machine has no memory events%s; they need bare metal, or a hypervisor that passes on the PMU with its precise sampling (with QEMU, -cpu host)",
			machine->nr_core_pmus ? "" : ", nor any PMU");
	return error__set(
		err, -ENOENT, "%s",
		machine->nr_core_pmus ?
			"the kernel lists no such memory events for this CPU; a newer kernel may" :
			trial__why_no_pmu(machine));
}

/* A leader whose loads were refused has no purpose. */
static void drop_idle_leaders(event_list *list)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->nr; i++)
		if (list->v[i].attr.sample_period || event_list__group_size(list, i) > 1)
			list->v[kept++] = list->v[i];
	list->nr = kept;
}

/* Distributions give older kernels such features too, so a trial has the last word. */
static void check_addresses(struct event *event, const struct machine *machine)
{
	const struct pmu_vendor *vendor = machine__vendor(machine);
	const char *since = event->is_spe ? NULL : vendor->mem_recipe(event->pmu).addresses_since;
	struct error why;

	if (event->refused || !since || strverscmp(machine->uts.release, since) >= 0 ||
	    trial__sample_addresses(event) != TRIAL_EMPTY)
		return;
	error__format(&why, 0, "%s gives no data addresses on this kernel; Linux %s or later does",
		      event->pmu->name, since);
	event__refuse(event, -ENODATA, why.msg);
}

static int mem_planner__settle(struct mem_planner *planner)
{
	struct opener opener = sampling__opener(&planner->sampling, planner->plan);
	int ret;

	/* Without precision there is no data address. */
	opener.least_precision = 1;
	event_list__restrict(&planner->list, &planner->sampling.cpus);
	ret = opener__settle(&opener, &planner->list, planner->err);
	vec__for_each(&planner->list, event)
		check_addresses(event, planner->sampling.machine);
	drop_idle_leaders(&planner->list);
	if (ret)
		return ret;
	return sampling__finish(&planner->sampling, &planner->list, planner->plan, planner->err);
}

int plan__mem(struct plan *plan, const struct sampling *sampling, const struct mem_request *request,
	      struct error *err)
{
	struct mem_planner planner = { .sampling = *sampling,
				       .request = request,
				       .kinds = request->kinds ?: MEM_LOADS | MEM_STORES,
				       .plan = plan,
				       .err = err };
	int ret = 0;

	planner.sampling.user = !request->kernel_only;
	planner.sampling.kernel = !request->user_only;
	planner.sampling.data_maps = true;
	planner.sampling.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_CPU |
					PERF_SAMPLE_WEIGHT_STRUCT |
					(request->physical ? PERF_SAMPLE_PHYS_ADDR : 0) |
					(request->page_size ? PERF_SAMPLE_DATA_PAGE_SIZE : 0);
	vec__for_each(&sampling->machine->pmus, pmu)
		ret = ret ?: mem_planner__add_pmu(&planner, pmu);
	if (!ret)
		ret = planner.list.nr ? mem_planner__settle(&planner) :
					explain_no_events(sampling->machine, err);
	vec__exit(&planner.list);
	return ret;
}

static int confine_task(pid_t task, const struct cpuset *blind, const struct cpuset *able,
			struct cpuset *affinity, struct error *err)
{
	int ret = cpuset__get_affinity(affinity, task);

	cpuset__subtract(affinity, blind);
	if (!ret && !cpuset__count(affinity))
		return error__set(
			err, -EINVAL,
			"only CPUs %s can do it, and the command may run on none of them; widen its affinity, or give --no-pin",
			cpuset__text(able).str);
	ret = ret ?: cpuset__set_affinity(affinity, task);
	return ret ? error__set(err, ret, "cannot confine the command: %m; give --no-pin") : 0;
}

int plan__mem_confine(struct plan *plan, const struct sampling *sampling, bool confine, pid_t task,
		      struct error *err)
{
	struct cpuset able = {}, blind = sampling->cpus, affinity;
	int ret;

	vec__for_each(&plan->events, event)
		if (event->attr.sample_type & PERF_SAMPLE_DATA_SRC)
			cpuset__or(&able, &event->cpus);
	cpuset__subtract(&blind, &able);
	if (!cpuset__count(&blind))
		return 0;
	if (sampling->strict)
		return error__set(err, -EOPNOTSUPP,
				  "only CPUs %s can do it, which --strict rules out",
				  cpuset__text(&able).str);
	if (confine) {
		ret = confine_task(task, &blind, &able, &affinity, err);
		if (ret)
			return ret;
		plan__note(
			plan,
			"only CPUs %s can sample memory, so the command is confined to CPUs %s (--no-pin turns that off)",
			cpuset__text(&able).str, cpuset__text(&affinity).str);
	} else {
		plan__warn(plan, "only CPUs %s can sample memory; what runs on CPUs %s is missed",
			   cpuset__text(&able).str, cpuset__text(&blind).str);
	}
	return 0;
}
