// SPDX-License-Identifier: GPL-2.0
#include "util/base/debug.h"
#include "util/base/json.h"
#include "util/record/plan/print.h"

/* By bit, as `perf evlist -v` spells them. */
static const char sample_types[] =
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
	"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char branch_types[] =
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "
	"IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE";

/* Where an event's fields go: one of these is set. */
struct printer {
	FILE *fp;
	struct json *json;
};

static void print_text(const struct printer *to, const char *key, const char *text)
{
	if (to->json)
		json__string(to->json, key, text);
	else
		fprintf(to->fp, ", %s: %s", key, text);
}

/* As in `perf evlist -v`, text leaves out the fields that are 0. */
static void print_number(const struct printer *to, const char *key, u64 value, bool hex)
{
	if (to->json)
		json__u64(to->json, key, value);
	else if (value)
		fprintf(to->fp, hex ? ", %s: %#llx" : ", %s: %llu", key, (unsigned long long)value);
}

static void print_bits(const struct printer *to, const char *key, u64 bits, const char *names)
{
	char text[sizeof(sample_types)] = "", *end = text;

	for (; *names; bits >>= 1) {
		int len = strcspn(names, " ");

		if (bits & 1)
			end += sprintf(end, "%s%.*s", end > text ? "|" : "", len, names);
		names += len + !!names[len];
	}
	if (*text)
		print_text(to, key, text);
}

static void print_fields(const struct printer *to, const struct plan *plan,
			 const struct plan_event *event)
{
	const struct plan_event *leader = &plan->events.v[event->leader];
	const struct perf_event_attr *attr = &event->attr;

	print_text(to, "cpus",
		   cpuset__count(&event->cpus) ? cpuset__text(&event->cpus).str : "any");
	if (leader != event)
		print_text(to, "leader", leader->name);
	print_number(to, "config", attr->config, true);
	print_number(to, "config1", attr->config1, true);
	print_number(to, "config2", attr->config2, true);
	print_number(to, attr->freq ? "sample_freq" : "sample_period", attr->sample_period, false);
	print_number(to, "precise_ip", attr->precise_ip, false);
	print_bits(to, "sample_type", attr->sample_type, sample_types);
	print_bits(to, "branch_sample_type", attr->branch_sample_type, branch_types);
	print_number(to, "exclude_user", attr->exclude_user, false);
	print_number(to, "exclude_kernel", attr->exclude_kernel, false);
	print_number(to, "exclude_guest", attr->exclude_guest, false);
	print_number(to, "use_clockid", attr->use_clockid, false);
	print_number(to, "mmap", attr->mmap, false);
	print_number(to, "mmap_data", attr->mmap_data, false);
	print_number(to, "filtered_to_target", event->all_tasks, false);
	print_number(to, "drop_user", event->drop_user, false);
	print_number(to, "drop_kernel", event->drop_kernel, false);
}

void plan__tell(const struct plan *plan, struct messages *messages)
{
	vec__for_each(&plan->reasons, line)
		if (!texts__has(&plan->notes, *line))
			pr_debug("%s", *line);
	vec__for_each(&plan->warnings, line)
		messages__warn(messages, "%s", *line);
	vec__for_each(&plan->notes, line)
		messages__note(messages, "%s", *line);
}

static void print_lines(FILE *fp, const char *label, const struct texts *lines)
{
	vec__for_each(lines, line)
		fprintf(fp, "%s: %s\n", label, *line);
}

static void plan__text(const struct plan *plan, FILE *fp)
{
	if (plan->method)
		fprintf(fp, "method: %s\n", method_names[plan->method]);
	vec__for_each(&plan->events, event) {
		fprintf(fp, "%s: type: %u", event->name, event->attr.type);
		print_fields(&(struct printer){ .fp = fp }, plan, event);
		fputc('\n', fp);
	}
	print_lines(fp, "warning", &plan->warnings);
	print_lines(fp, "note", &plan->notes);
	print_lines(fp, "reason", &plan->reasons);
}

static void plan__json(const struct plan *plan, struct json *json)
{
	json__begin_object(json, NULL);
	if (plan->method)
		json__string(json, "method", method_names[plan->method]);
	json__begin_array(json, "events");
	vec__for_each(&plan->events, event) {
		json__begin_object(json, NULL);
		json__string(json, "name", event->name);
		json__u64(json, "type", event->attr.type);
		print_fields(&(struct printer){ .json = json }, plan, event);
		json__end_object(json);
	}
	json__end_array(json);
	json__texts(json, "warnings", &plan->warnings);
	json__texts(json, "notes", &plan->notes);
	json__texts(json, "reasons", &plan->reasons);
	json__end_object(json);
}

void plan__print(const struct plan *plan, bool as_json)
{
	if (as_json)
		plan__json(plan, &(struct json){ .fp = stdout });
	else
		plan__text(plan, stdout);
}
