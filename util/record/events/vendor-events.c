// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <strings.h>
#include <sys/wait.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/strbuf.h"
#include "util/record/events/vendor-events.h"

#define SHELL_NOT_FOUND 127

static const char *perf_program = "perf";

void vendor_events__set_perf(const char *program)
{
	perf_program = program;
}

const char *vendor_events__find(const struct vendor_events *events, const struct pmu *pmu,
				const char *name)
{
	vec__for_each(&events->list, event)
		if (event->pmu == pmu && !strcasecmp(event->name, name))
			return event->terms;
	return NULL;
}

/* An attribute as perf prints it, one field to a line, without those that are 0. */
struct printed_attr {
	unsigned long long type, config, config1, config2, pinned;
};

static void printed_attr__take_line(struct printed_attr *attr, const char *line)
{
	const struct {
		const char *label;
		unsigned long long *value;
	} fields[] = {
		{ "  type ", &attr->type },
		{ "  config ", &attr->config },
		{ "  { bp_addr, config1 } ", &attr->config1 },
		{ "  { bp_len, config2 } ", &attr->config2 },
		{ "  pinned ", &attr->pinned },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (strstarts(line, fields[i].label))
			*fields[i].value = strtoull(line + strlen(fields[i].label), NULL, 0);
}

static void vendor_events__add(struct vendor_events *events, const struct pmu *pmu,
			       const char *name, const struct printed_attr *attr)
{
	struct vendor_event *event = vec__add(&events->list);

	event->pmu = pmu;
	snprintf(event->name, sizeof(event->name), "%s", name);
	snprintf(event->terms, sizeof(event->terms), "config=%#llx,config1=%#llx,config2=%#llx",
		 attr->config, attr->config1, attr->config2);
}

void vendor_events__read(struct vendor_events *events, const struct machine *machine,
			 const char *name, FILE *fp)
{
	struct printed_attr attr = {};
	char line[256];

	while (fgets(line, sizeof(line), fp)) {
		if (!strstarts(line, "-----")) {
			printed_attr__take_line(&attr, line);
			continue;
		}
		/* perf also opens events of its own, to test the kernel. Only ours is pinned. */
		vec__for_each(&machine->pmus, pmu)
			if (attr.pinned && attr.type == pmu->type && attr.type >= PERF_TYPE_RAW &&
			    !vendor_events__find(events, pmu, name))
				vendor_events__add(events, pmu, name, &attr);
		attr = (struct printed_attr){};
	}
}

/* Such a word means nothing more to the shell, or to perf, than a name. */
static bool is_plain_word(const char *word)
{
	return !fnmatch("[a-zA-Z]*([a-zA-Z0-9_.-])", word, FNM_EXTMATCH);
}

/* perf prints an event's attribute before it tries to open it, so this needs no permission. */
static char *perf_command(const struct pmu *pmu, const char *name)
{
	struct strbuf command = {};

	/* perf 6.1 takes a name such as a.cycles for a BPF program, if there is such a file. */
	strbuf__addf(&command, "cd / && ");
	strbuf__add_quoted(&command, perf_program);
	if (pmu)
		strbuf__addf(&command, " stat -vv -e %s/%s/D", pmu->name, name);
	else
		strbuf__addf(&command, " stat -vv -e %s:D", name);
	strbuf__addf(&command, " true </dev/null 2>&1");
	return strbuf__detach(&command);
}

static void vendor_events__run_perf(struct vendor_events *events, const struct machine *machine,
				    const struct pmu *pmu, const char *name)
{
	char *command = perf_command(pmu, name);
	int status;
	FILE *fp;

	fp = popen(command, "re"); /* NOLINT(cert-env33-c): its words are plain */
	free(command);
	if (!fp)
		return;
	vendor_events__read(events, machine, name, fp);
	status = pclose(fp);
	events->no_perf = WIFEXITED(status) && WEXITSTATUS(status) == SHELL_NOT_FOUND;
}

void vendor_events__ask(struct vendor_events *events, const struct machine *machine,
			const char *name)
{
	size_t known = events->list.nr + 1;

	if (!perf_program || !is_plain_word(name) || vendor_events__find(events, NULL, name))
		return;
	vendor_events__add(events, NULL, name, &(struct printed_attr){});
	/* One core type at a time, since perf may stop at the first that refuses the event. */
	machine__for_each_core_pmu(machine, pmu)
		if (is_plain_word(pmu->name))
			vendor_events__run_perf(events, machine, pmu, name);
	if (events->list.nr == known)
		vendor_events__run_perf(events, machine, NULL, name);
}

void vendor_events__exit(struct vendor_events *events)
{
	vec__exit(&events->list);
}
