// SPDX-License-Identifier: GPL-2.0
/* `perf mem record` inside perf: our plan, as arguments for perf's own recorder. */
#include <linux/kernel.h>
#include <linux/string.h>
#include "arch/pmu.h"
#include "builtin/mem.h"
#include "util/record/plan/print.h"

#define OURS 1 /* we read it */
#define PERFS 2 /* perf's recorder gets it */
#define VALUE 4 /* it takes a value, which may be the next word */
#define OWN_RECORDER 8 /* only our recorder can do it */

/* All others are perf's, and take no value unless it is attached. */
static const struct known_option {
	const char *letters;
	const char *names; /* between spaces */
	int flags;
} known_options[] = {
	{ "te", " type event ldlat ", OURS | VALUE },
	{ "UKpfdW",
	  " all-user all-kernel phys-data data-page-size no-pin strict force data weight ", OURS },
	{ "CcF", " cpu count freq pid tid ", OURS | PERFS | VALUE },
	{ "aqv", " all-cpus quiet verbose ", OURS | PERFS },
	{ "", " dry-run json ", OWN_RECORDER },
	{ "", " duration ", OWN_RECORDER | VALUE },
	{ "omrGDujk",
	  " output mmap-pages realtime cgroup delay uid branch-filter clockid call-graph filter"
	  " max-size proc-map-timeout switch-output-event switch-max-files affinity mmap-flush"
	  " num-thread-synthesize control synth vmlinux clang-path clang-opt setup-filter ",
	  PERFS | VALUE },
};

typedef VEC(const char *) word_list;

struct split {
	word_list ours, perfs;
	const char **command;
	bool is_record, own_recorder;
};

static int flags_of(char letter, const char *name, size_t len)
{
	char word[64];

	snprintf(word, sizeof(word), " %.*s ", (int)len, name);
	for (size_t i = 0; i < ARRAY_SIZE(known_options); i++)
		if (letter ? strchr(known_options[i].letters, letter) :
			     strstr(known_options[i].names, word))
			return known_options[i].flags;
	return PERFS;
}

static void split__add(struct split *split, int flags, const char *word)
{
	if (flags & OURS)
		vec__push(&split->ours, word);
	if (flags & PERFS)
		vec__push(&split->perfs, word);
	split->own_recorder |= flags & OWN_RECORDER;
}

/* Hand out the options in @word. Returns the flags of one whose value is the next word, or 0. */
static int split__option(struct split *split, const char *word)
{
	static char short_options[256][3];
	int flags;

	if (word[1] == '-') {
		flags = flags_of(0, word + 2, strcspn(word + 2, "="));
		split__add(split, flags, word);
		return flags & VALUE && !strchr(word, '=') ? flags : 0;
	}
	for (word++; *word; word++) {
		char *option = short_options[(unsigned char)*word];

		/* These may have a value, but only an attached one. */
		if (strchr("zIS", *word) && word[1]) {
			split__add(split, PERFS, xasprintf("-%s", word));
			return 0;
		}
		flags = flags_of(*word, "", 0);
		option[0] = '-';
		option[1] = *word;
		split__add(split, flags, option);
		if (flags & VALUE && word[1])
			split__add(split, flags, word + 1);
		if (flags & VALUE)
			return word[1] ? 0 : flags;
	}
	return 0;
}

/* False if the command is not one to record, or asks for help. */
static bool split__words(struct split *split, const char **argv)
{
	int awaited = 0;

	split__add(split, OURS | PERFS, "record");
	for (argv++; *argv; argv++) {
		if (awaited) {
			split__add(split, awaited, *argv);
			awaited = 0;
		} else if (!strcmp(*argv, "-h") || !strcmp(*argv, "--help")) {
			return false;
		} else if (**argv == '-' && (*argv)[1] && strcmp(*argv, "--")) {
			awaited = split__option(split, *argv);
		} else if (!split->is_record && strlen(*argv) >= strlen("rec") &&
			   !strncmp("record", *argv, strlen(*argv))) {
			split->is_record = true;
		} else {
			break;
		}
	}
	split->command = argv + (*argv && !strcmp(*argv, "--"));
	return split->is_record && !awaited;
}

/*
 * Append the event as perf is to parse it. Its name ends in its modifiers. perf merges a
 * threshold with the alias's own, bit by bit, so an event that has one goes without the alias.
 */
static void print_event(FILE *fp, const struct plan_event *event)
{
	const char *name = event->name, *terms = strchr(name, '/') + 1, *end = strrchr(name, '/');
	const char *comma = end == terms ? "" : ",";

	if (event->attr.config1)
		fprintf(fp, "%.*sconfig=%#llx,config1=%#llx,name='%.*s'", (int)(terms - name), name,
			(unsigned long long)event->attr.config,
			(unsigned long long)event->attr.config1, (int)(end - terms), terms);
	else
		fprintf(fp, "%.*s", (int)(end - name), name);
	if (!event->attr.freq)
		fprintf(fp, "%speriod=%llu", comma, (unsigned long long)event->attr.sample_period);
	fputs(end, fp);
}

static char *events_text(const struct plan *plan)
{
	char *text = NULL;
	size_t size;
	FILE *fp = xopen_memstream(&text, &size);

	for (size_t i = 0; i < plan->events.nr; i++) {
		const struct plan_event *event = &plan->events.v[i];
		bool leads = i + 1 < plan->events.nr && event[1].leader == i;

		/* perf tracks mappings by itself. */
		if (event->attr.type == PERF_TYPE_SOFTWARE)
			continue;
		fprintf(fp, "%s%s", i ? "," : "", leads ? "{" : "");
		print_event(fp, event);
		fputs(event->leader != i ? "}" : "", fp);
	}
	xclose_memstream(fp);
	return text;
}

/* perf's recorder keeps every sample that it gets, and sets no term that the name lacks. */
static bool needs_own_recorder(const struct plan *plan)
{
	vec__for_each(&plan->events, event)
		if (event->all_tasks || event->drop_kernel || event->drop_user ||
		    event->attr.config2)
			return true;
	return false;
}

static void split__add_plan(struct split *split, const struct plan *plan)
{
	const struct perf_event_attr *attr = &plan->events.v->attr;

	split__add(split, PERFS, "-e");
	split__add(split, PERFS, events_text(plan));
	split__add(split, PERFS, "--weight");
	split__add(split, PERFS, "--data");
	split__add(split, PERFS, "--sample-cpu");
	if (attr->sample_type & PERF_SAMPLE_PHYS_ADDR)
		split__add(split, PERFS, "--phys-data");
	if (attr->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE)
		split__add(split, PERFS, "--data-page-size");
	if (attr->use_clockid)
		split__add(split, PERFS, "--clockid=monotonic");
	split__add(split, PERFS, "--");
	for (const char **word = split->command; *word; word++)
		split__add(split, PERFS, *word);
}

/* Sets ->own_recorder, or completes ->perfs. */
static int split__plan(struct split *split, struct mem *mem, struct error *err)
{
	/* With no command, perf records every task. */
	const char *end[] = { *split->command ? "--" : "--all-cpus", *split->command, NULL };
	struct cpuset affinity;
	int ret;

	vec__for_each(&split->ours, word)
		if (!*split->command && (strstarts(*word, "--pid") || strstarts(*word, "--tid")))
			end[0] = "--";
	vec__append(&split->ours, end, ARRAY_SIZE(end));
	mem__parse(mem, split->ours.nr - 1 - !*split->command, split->ours.v);
	split->own_recorder = mem->list;
	if (mem->list)
		return 0;

	cpuset__get_affinity(&affinity, 0);
	ret = target__parse(&mem->recorder.target, err) ?:
		      mem__plan(mem, *split->command ? 0 : -1, err);
	if (ret)
		return ret;
	split->own_recorder = needs_own_recorder(&mem->plan);
	if (split->own_recorder) {
		cpuset__set_affinity(&affinity, 0);
		return 0;
	}
	plan__tell(&mem->plan, &mem->recorder.messages);
	split__add_plan(split, &mem->plan);
	vec__add(&split->perfs);
	return 0;
}

int mem__perf_record_args(const char **argv, const char ***record_argv)
{
	struct mem mem = { .recorder.signals.fd = -1 };
	struct split split = {};
	struct error err;
	int ret = 0;

	if (split__words(&split, argv))
		ret = machine__init(&mem.recorder.machine, &err) ?:
			      !machine__spe_pmu(&mem.recorder.machine);
	if (ret > 0 && !split.own_recorder)
		ret = split__plan(&split, &mem, &err) ?: (int)split.perfs.nr - 1;
	plan__exit(&mem.plan);
	recorder__exit(&mem.recorder);
	vec__exit(&split.ours);
	if (ret > 0 && !split.own_recorder) {
		*record_argv = split.perfs.v;
		return ret;
	}
	vec__exit(&split.perfs);
	if (ret < 0) {
		builtin__fail(&err);
		return MEM_FAILED;
	}
	return split.own_recorder && split.is_record && (ret || mem.list) ? MEM_OWN_RECORDER :
									    MEM_LEFT_TO_PERF;
}
