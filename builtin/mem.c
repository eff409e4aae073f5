// SPDX-License-Identifier: GPL-2.0
#include <strings.h>
#include <linux/kernel.h>
#include "builtin/mem.h"
#include "util/record/plan/print.h"
#include "util/profile/format.h"
#include "util/record/session/rings.h"

#define MAX_LATENCY 65535

static const char *const mem_usage[] = {
	"perf mem-record-fix [record] [OPTIONS] [--] COMMAND...",
	"perf mem-record-fix [record] [OPTIONS] --pid PID,... | --tid TID,... | -a",
	NULL,
};

struct mem_name {
	const char *name;
	unsigned int kinds;
};

static const struct mem_name type_names[] = {
	{ "load", MEM_LOADS },
	{ "loads", MEM_LOADS },
	{ "store", MEM_STORES },
	{ "stores", MEM_STORES },
	{},
};

/* perf's names for the events; the first three are listed. */
static const struct mem_name event_names[] = {
	{ "ldlat-loads", MEM_LOADS },
	{ "ldlat-stores", MEM_STORES },
	{ "mem-ldst", MEM_LOADS | MEM_STORES },
	{ "mem-loads", MEM_LOADS },
	{ "mem-stores", MEM_STORES },
	{ "loads", MEM_LOADS },
	{ "stores", MEM_STORES },
	{ "spe-load", MEM_LOADS },
	{ "spe-store", MEM_STORES },
	{ "spe-ldst", MEM_LOADS | MEM_STORES },
	{},
};
#define NR_LISTED_EVENTS 3

/* Add the kinds that the comma-separated @text names. False if it is empty or names another. */
static bool add_kinds(unsigned int *kinds, const struct mem_name *names, const char *text)
{
	bool any = false;

	while (*(text += strspn(text, ", "))) {
		const struct mem_name *known = names;
		size_t len = strcspn(text, ", ");

		while (known->name && (strncasecmp(text, known->name, len) || known->name[len]))
			known++;
		if (!known->name)
			return false;
		*kinds |= known->kinds;
		text += len;
		any = true;
	}
	return any;
}

static int parse_type(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	return add_kinds(opt->value, type_names, arg) ?
		       0 :
		       option__refuse(opt, arg, "load, store or both");
}

static int parse_event(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct mem *mem = opt->value;

	mem->list |= !strcmp(arg, "list");
	if (mem->list || add_kinds(&mem->wanted.kinds, event_names, arg))
		return 0;
	return option__refuse(opt, arg, "ldlat-loads, ldlat-stores, mem-ldst or list");
}

static int parse_latency(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	char *rest;
	long latency = strtol(arg, &rest, 10);

	*(unsigned int *)opt->value = latency;
	if (latency > 0 && latency <= MAX_LATENCY && !*rest)
		return 0;
	return option__refuse(opt, arg, "1 to 65535 cycles");
}

void mem__parse(struct mem *mem, int argc, const char **argv)
{
	struct record_request *request = &mem->request;
	struct target *target = &mem->recorder.target;
	struct mem_request *wanted = &mem->wanted;
	bool call_chains = false, ignored;
	const char *wrong = NULL;
	const struct option options[] = {
		OPT_GROUP("Which accesses"),
		OPT_VALUE('t', "type", &wanted->kinds, "load,store", "the kinds (default: both)",
			  parse_type),
		OPT_VALUE('e', "event", mem, "event", "the same by perf's names; 'list' lists them",
			  parse_event),
		OPT_VALUE(0, "ldlat", &wanted->latency, "cycles",
			  "sample only loads that take longer (default: 30)", parse_latency),
		OPT_BOOLEAN('U', "all-user", &wanted->user_only, "only in user space"),
		OPT_BOOLEAN('K', "all-kernel", &wanted->kernel_only, "only in the kernel"),
		OPT_GROUP("What to record"),
		OPT_STRING(0, "pid", &target->pid_text, "pid,...", "record running processes"),
		OPT_STRING(0, "tid", &target->tid_text, "tid,...", "record running threads"),
		OPTS_RECORDER(&mem->recorder),
		OPT_GROUP("How"),
		OPTS_RATE(&request->freq, &request->period, &request->pages),
		OPT_BOOLEAN('p', "phys-data", &wanted->physical, "record physical addresses"),
		OPT_BOOLEAN(0, "data-page-size", &wanted->page_size, "record the pages' sizes"),
		OPT_BOOLEAN('g', NULL, &call_chains, "record call chains by frame pointer"),
		OPT_STRING(0, "call-graph", &request->call_graph, "fp|dwarf", "record call chains"),
		OPT_BOOLEAN(0, "no-pin", &mem->no_pin,
			    "let the command run on CPUs that cannot sample memory"),
		OPT_BOOLEAN(0, "strict", &request->strict, "fail if any event is refused"),
		OPT_BOOLEAN(0, "dry-run", &mem->dry_run, "print the events, and run nothing"),
		OPT_BOOLEAN(0, "json", &mem->json, "print the summary as JSON"),
		OPTS_VERBOSITY(),
		OPT_GROUP("Accepted as perf takes them, with no effect"),
		OPT_BOOLEAN('d', "data", &ignored, "addresses are always recorded"),
		OPT_BOOLEAN('W', "weight", &ignored, "so are latencies"),
		OPT_BOOLEAN(0, "sample-cpu", &ignored, "and the CPU"),
		OPT_BOOLEAN('f', "force", &ignored, "no file's owner is checked"),
		OPT_END(),
	};
	const char *name = argv[0];

	argc = recorder__parse_options(&mem->recorder, argc, argv, options, mem_usage,
				       PARSE_OPT_KEEP_DASHDASH);
	/* As in `perf mem`, options may stand on either side of this word. */
	if (argc && (!strcmp(argv[0], "record") || !strcmp(argv[0], "rec"))) {
		argv[0] = name;
		argc = parse_options(argc, argv, options, mem_usage, PARSE_OPT_STOP_AT_NON_OPTION);
	} else if (argc && !strcmp(argv[0], "--")) {
		memmove(argv, argv + 1, argc-- * sizeof(*argv));
	}
	if (call_chains && !request->call_graph)
		request->call_graph = "fp";
	mem->recorder.needs_kernel = wanted->kernel_only;

	if (!target__settle(target, argc) && !mem->dry_run && !mem->list)
		wrong = "name a command to run, or give --pid, --tid or -a";
	else if (request->freq && request->period)
		wrong = "give -F or -c, not both";
	else if (wanted->user_only && wanted->kernel_only)
		wrong = "give -U or -K, not both";
	else if (request->call_graph && !strcasecmp(request->call_graph, "lbr"))
		wrong = "--call-graph takes fp or dwarf here";
	if (wrong)
		usage_with_options_msg(mem_usage, options, "%s", wrong);
}

int mem__plan(struct mem *mem, pid_t task, struct error *err)
{
	struct recorder *recorder = &mem->recorder;
	bool confine = task >= 0 && !mem->no_pin && !target__attaches(&recorder->target);
	struct sampling sampling;
	int ret = sampling__init(&sampling, &recorder->machine, &mem->request, &recorder->target,
				 err);

	if (ret)
		return ret;
	ret = plan__mem(&mem->plan, &sampling, &mem->wanted, err) ?:
		      plan__mem_confine(&mem->plan, &sampling, confine, task, err);
	if (ret)
		error__prefix(err, "cannot sample memory: ");
	return ret;
}

static void mem__list(struct mem *mem)
{
	struct error err;

	for (int i = 0; i < NR_LISTED_EVENTS; i++) {
		mem->wanted.kinds = event_names[i].kinds;
		printf("%-13s: ", event_names[i].name);
		if (mem__plan(mem, -1, &err)) {
			printf("%s\n", err.msg);
		} else {
			printf("available, as");
			vec__for_each(&mem->plan.events, event)
				if (event->attr.sample_type & PERF_SAMPLE_DATA_SRC)
					printf(" %s", event->name);
			putchar('\n');
		}
		plan__exit(&mem->plan);
	}
}

/* Returns the exit status. */
static int mem__record(struct mem *mem)
{
	struct recorder *recorder = &mem->recorder;
	struct json json = { .fp = recorder->workload.argv ? stderr : stdout };
	struct source *source;
	struct error err;
	int status, ret;

	if (file__check_output(recorder->file.path, FILE_RECORDING, &err) ||
	    rings__open(&source, &mem->plan, &recorder->target, mem->request.pages, &err))
		return builtin__fail(&err);
	plan__tell(source->plan, &recorder->messages);
	ret = recorder__run(recorder, source, &err);
	source->ops->delete (source);
	if (ret)
		builtin__fail(&err);
	if (recorder->has_file) {
		recorder__print_summary(recorder, "memory accesses");
		recorder__warn_lost(recorder);
		if (!recorder->rec.samples)
			messages__warn(&recorder->messages,
				       "no access was sampled; record a longer run%s",
				       recorder->target.cpu_text ? ", on the CPUs of -C" : "");
	}
	status = recorder__wait(recorder);
	if (mem->json && recorder->has_file) {
		json__begin_object(&json, NULL);
		recorder__json(recorder, &json);
		json__end_object(&json);
	}
	return ret ? 1 : status;
}

static int mem__run(struct mem *mem)
{
	struct workload *workload = &mem->recorder.workload;
	struct error err;

	if (mem->list) {
		mem__list(mem);
		return 0;
	}
	if (mem__plan(mem, workload->pid ?: -1, &err))
		return builtin__fail(&err);
	if (!mem->dry_run)
		return mem__record(mem);
	plan__print(&mem->plan, mem->json);
	return 0;
}

int cmd_mem_record_fix(int argc, const char **argv)
{
	struct mem mem = {};
	struct error err;
	int ret, status;

	mem__parse(&mem, argc, argv);
	ret = recorder__init(&mem.recorder, argv, &status, &err);
	if (ret < 0)
		status = builtin__fail(&err);
	else if (!ret)
		status = mem__run(&mem);
	plan__exit(&mem.plan);
	recorder__exit(&mem.recorder);
	return status;
}
