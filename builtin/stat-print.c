// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <linux/time64.h>
#include "builtin/stat.h"
#include "util/base/json.h"
#include "util/record/stat/reading.h"
#include "util/record/stat/verdict.h"

/* Top-down's four shares, in the order shown. */
struct named_shares {
	struct named_share {
		const char *key, *label;
		double value;
	} v[4];
};

static struct named_shares name_shares(const struct topdown *shares)
{
	return (struct named_shares){ {
		{ "frontend_bound", "front end", shares->frontend },
		{ "bad_speculation", "bad speculation", shares->bad_speculation },
		{ "retiring", "retiring", shares->retiring },
		{ "backend_bound", "back end", shares->backend },
	} };
}

static void print_verdict(FILE *fp, const struct counters *counters)
{
	struct frontend_verdict verdict = counters__frontend_verdict(counters);

	if (verdict.unknown)
		fprintf(fp,
			" Front-end bound: unknown, as %s.\n"
			" 'perf autofdo optimize --train COMMAND' measures whether a rebuild with a profile pays.\n\n",
			verdict.unknown);
	else
		fprintf(fp, " Front-end bound: %s, %.0f%% of slots wait for instructions; %s.\n\n",
			verdict.bound ? "yes" : "no", 100 * verdict.share,
			verdict.bound ? "a rebuild with a profile is likely to pay" :
					"a rebuild with a profile may gain less");
}

static void print_row(FILE *fp, const struct counter *counter, struct reading row)
{
	bool multiplexed = !row.status && counter->share < 1;

	if (row.status)
		fprintf(fp, "%*s<%s>", 16 - (int)strlen(row.status), "", row.status);
	else
		fprintf(fp, "%18.*f", row.decimals, row.value);
	fprintf(fp, " %-4s %-*s", row.unit, row.metric_unit || multiplexed ? 32 : 0,
		counter->event->name);
	if (row.metric_unit)
		fprintf(fp, " # %7.2f%s%s", row.metric, *row.metric_unit == '%' ? "" : " ",
			row.metric_unit);
	if (multiplexed)
		fprintf(fp, "  (%.2f%%)", 100 * counter->share);
	fputc('\n', fp);
}

void stat__print_table(FILE *fp, const struct counters *counters, u64 elapsed)
{
	fputc('\n', fp);
	vec__for_each(&counters->list, counter)
		print_row(fp, counter, counter__reading(counter, counters, elapsed));
	fprintf(fp, "\n%18.9f seconds time elapsed\n\n", (double)elapsed / NSEC_PER_SEC);

	vec__for_each(&counters->topdowns, topdown) {
		struct named_shares named = name_shares(&topdown->shares);

		if (!topdown->known)
			continue;
		fprintf(fp, " Top-down, %s:", topdown->pmu->name);
		for (int i = 0; i < 4; i++)
			fprintf(fp, " %.1f%% %s%c", 100 * named.v[i].value, named.v[i].label,
				i < 3 ? ',' : '\n');
	}
	if (!counters->typed.nr)
		print_verdict(fp, counters);
}

/* Names of events hold commas. */
static void print_field(FILE *fp, const char *text, const char *separator)
{
	if (!strstr(text, separator) && !strchr(text, '"')) {
		fputs(text, fp);
	} else {
		fputc('"', fp);
		for (; *text; text++)
			fprintf(fp, "%s%c", *text == '"' ? "\"" : "", *text);
		fputc('"', fp);
	}
	fputs(separator, fp);
}

void stat__print_separated(FILE *fp, const struct counters *counters, u64 elapsed, const char *sep)
{
	vec__for_each(&counters->list, counter) {
		struct reading row = counter__reading(counter, counters, elapsed);

		if (row.status)
			fprintf(fp, "<%s>%s", row.status, sep);
		else
			fprintf(fp, "%.*f%s", row.decimals, row.value, sep);
		print_field(fp, row.unit, sep);
		print_field(fp, counter->event->name, sep);
		fprintf(fp, "%" PRIu64 "%s%.2f%s", counter->running, sep,
			row.status ? 0 : 100 * counter->share, sep);
		if (row.metric_unit)
			fprintf(fp, "%.2f", row.metric);
		fprintf(fp, "%s%s\n", sep, row.metric_unit ?: "");
	}
	/* As in perf, a metric that has no event of its own leaves the other fields empty. */
	vec__for_each(&counters->topdowns, topdown) {
		struct named_shares named = name_shares(&topdown->shares);

		for (int i = 0; topdown->known && i < 4; i++)
			fprintf(fp, "%s%s%s%s%s%.1f%s%% %s/%s/\n", sep, sep, sep, sep, sep,
				100 * named.v[i].value, sep, topdown->pmu->name, named.v[i].key);
	}
}

static void json__counter(struct json *json, const struct counter *counter, struct reading row)
{
	json__begin_object(json, NULL);
	json__string(json, "event", counter->event->name);
	json__string(json, "status", row.status ?: "counted");
	if (counter->event->refused)
		json__string(json, "reason", counter->event->why);
	if (row.status || row.decimals)
		json__double(json, "value", row.status ? NAN : row.value);
	else
		json__u64(json, "value", round(row.value));
	json__string(json, "unit", row.unit);
	json__double(json, "running_share", row.status ? 0 : counter->share);
	json__end_object(json);
}

void stat__print_json(FILE *fp, const struct counters *counters, u64 elapsed,
		      const struct messages *messages)
{
	struct frontend_verdict verdict = counters__frontend_verdict(counters);
	struct json json = { .fp = fp };

	json__begin_object(&json, NULL);
	json__double(&json, "seconds", (double)elapsed / NSEC_PER_SEC);
	json__begin_array(&json, "counters");
	vec__for_each(&counters->list, counter)
		json__counter(&json, counter, counter__reading(counter, counters, elapsed));
	json__end_array(&json);
	json__begin_array(&json, "topdown");
	vec__for_each(&counters->topdowns, topdown) {
		struct named_shares named = name_shares(&topdown->shares);

		if (!topdown->known)
			continue;
		json__begin_object(&json, NULL);
		json__string(&json, "pmu", topdown->pmu->name);
		for (int i = 0; i < 4; i++)
			json__double(&json, named.v[i].key, named.v[i].value);
		json__end_object(&json);
	}
	json__end_array(&json);
	if (verdict.unknown)
		json__string(&json, "frontend_bound", NULL);
	else
		json__bool(&json, "frontend_bound", verdict.bound);
	messages__json(messages, &json);
	json__end_object(&json);
}
