// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/base/strbuf.h"
#include "util/record/plan/perf-args.h"

#define OURS 1 /* Our planner reads the option. */
#define PERFS 2 /* perf's recorder gets it. */
#define VALUE 4 /* It takes a value, which may be the next word. */
#define OWN_RECORDER 8 /* Only our recorder supports it. */

/* All others are perf's, and take no value unless it is attached. */
static const struct known_option {
	const char *letters;
	const char *names; /* Each long name has a space on both sides. */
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

static void perf_args__add(struct perf_args *args, int flags, const char *word)
{
	if (flags & OURS)
		vec__push(&args->for_us, word);
	if (flags & PERFS)
		vec__push(&args->for_perf, word);
	args->own_recorder |= flags & OWN_RECORDER;
}

/* Hand out the options in @word. Returns the flags of one whose value is the next word, or 0. */
static int perf_args__option(struct perf_args *args, const char *word)
{
	static char short_options[256][3];
	int flags;

	if (word[1] == '-') {
		flags = flags_of(0, word + 2, strcspn(word + 2, "="));
		perf_args__add(args, flags, word);
		return flags & VALUE && !strchr(word, '=') ? flags : 0;
	}
	for (word++; *word; word++) {
		char *option = short_options[(unsigned char)*word];

		/* These may have a value, but only an attached one. */
		if (strchr("zIS", *word) && word[1]) {
			perf_args__add(args, PERFS, xasprintf("-%s", word));
			return 0;
		}
		flags = flags_of(*word, "", 0);
		option[0] = '-';
		option[1] = *word;
		perf_args__add(args, flags, option);
		if (flags & VALUE && word[1])
			perf_args__add(args, flags, word + 1);
		if (flags & VALUE)
			return word[1] ? 0 : flags;
	}
	return 0;
}

bool perf_args__split(struct perf_args *args, const char **argv)
{
	int awaited = 0;

	perf_args__add(args, OURS | PERFS, "record");
	for (argv++; *argv; argv++) {
		if (awaited) {
			perf_args__add(args, awaited, *argv);
			awaited = 0;
		} else if (!strcmp(*argv, "-h") || !strcmp(*argv, "--help")) {
			return false;
		} else if (**argv == '-' && (*argv)[1] && strcmp(*argv, "--")) {
			awaited = perf_args__option(args, *argv);
		} else if (!args->is_record && strlen(*argv) >= strlen("rec") &&
			   !strncmp("record", *argv, strlen(*argv))) {
			args->is_record = true;
		} else {
			break;
		}
	}
	args->command = argv + (*argv && !strcmp(*argv, "--"));
	return args->is_record && !awaited;
}

/*
 * Append the event as perf is to parse it. Its name ends in its modifiers. perf merges a
 * threshold with the alias's own, bit by bit, so an event that has one goes without the alias.
 */
static void add_event(struct strbuf *text, const struct plan_event *event)
{
	const char *name = event->name, *terms = strchr(name, '/') + 1, *end = strrchr(name, '/');
	const char *comma = end == terms ? "" : ",";

	if (event->attr.config1)
		strbuf__addf(text, "%.*sconfig=%#llx,config1=%#llx,name='%.*s'",
			     (int)(terms - name), name, (unsigned long long)event->attr.config,
			     (unsigned long long)event->attr.config1, (int)(end - terms), terms);
	else
		strbuf__addf(text, "%.*s", (int)(end - name), name);
	if (!event->attr.freq)
		strbuf__addf(text, "%speriod=%llu", comma,
			     (unsigned long long)event->attr.sample_period);
	strbuf__addf(text, "%s", end);
}

static char *events_text(const struct plan *plan)
{
	struct strbuf text = {};

	for (size_t i = 0; i < plan->events.nr; i++) {
		const struct plan_event *event = &plan->events.v[i];
		bool leads = i + 1 < plan->events.nr && event[1].leader == i;

		/* perf tracks mappings by itself. */
		if (event->attr.type == PERF_TYPE_SOFTWARE)
			continue;
		strbuf__addf(&text, "%s%s", i ? "," : "", leads ? "{" : "");
		add_event(&text, event);
		if (event->leader != i)
			strbuf__addf(&text, "}");
	}
	return strbuf__detach(&text);
}

bool plan__needs_own_recorder(const struct plan *plan)
{
	vec__for_each(&plan->events, event)
		if (event->all_tasks || event->drop_kernel || event->drop_user ||
		    event->attr.config2)
			return true;
	return false;
}

void perf_args__add_plan(struct perf_args *args, const struct plan *plan)
{
	const struct perf_event_attr *attr = &plan->events.v->attr;

	perf_args__add(args, PERFS, "-e");
	perf_args__add(args, PERFS, events_text(plan));
	perf_args__add(args, PERFS, "--weight");
	perf_args__add(args, PERFS, "--data");
	perf_args__add(args, PERFS, "--sample-cpu");
	if (attr->sample_type & PERF_SAMPLE_PHYS_ADDR)
		perf_args__add(args, PERFS, "--phys-data");
	if (attr->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE)
		perf_args__add(args, PERFS, "--data-page-size");
	if (attr->use_clockid)
		perf_args__add(args, PERFS, "--clockid=monotonic");
	perf_args__add(args, PERFS, "--");
	for (const char **word = args->command; *word; word++)
		perf_args__add(args, PERFS, *word);
	vec__push(&args->for_perf, NULL);
}
