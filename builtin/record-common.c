// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>
#include <linux/time64.h>
#include "builtin/record-common.h"

#define MAX_PAGES (1U << 18)
#define MAX_COMPRESSION 22
/* Enough for the header and a few samples. */
#define MIN_FILE_SIZE (16 << 10)
/* The recorder looks at the clock this often. */
#define MIN_SWITCH_SECONDS 0.1

/* A whole number from 1 to @most, and then what follows it; 0 if there is none. */
static u64 read_number(const char *arg, u64 most, char **rest)
{
	u64 val = strtoull(arg, rest, 10);

	return isdigit((unsigned char)*arg) && val <= most ? val : 0;
}

/* A number of bytes, with a unit such as B, K, MB or GiB; or of @bare_unit bytes. 0 if malformed. */
static u64 read_size(const char *arg, u64 bare_unit)
{
	static const char units[] = "BKMGT";
	const char *unit;
	char *rest;
	double val = strtod(arg, &rest);

	rest += strspn(rest, " ");
	unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
	if (unit && (!rest[1] ||
		     (unit > units && (!strcasecmp(rest + 1, "B") || !strcasecmp(rest + 1, "iB")))))
		val *= 1ULL << 10 * (unit - units);
	else
		val *= *rest ? 0 : bare_unit;
	return val >= 1 && val < 0x1p62 ? val : 0;
}

int parse_frequency(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	char *rest = "";
	unsigned int freq = strcmp(arg, "max") ? read_number(arg, INT_MAX, &rest) : UINT_MAX;

	*(unsigned int *)opt->value = freq;
	return freq && !*rest ? 0 : option__refuse(opt, arg, "a whole number above 0, or max");
}

int parse_period(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	char *rest;
	u64 period = read_number(arg, INT64_MAX, &rest);

	*(u64 *)opt->value = period;
	return period && !*rest ? 0 : option__refuse(opt, arg, "a whole number above 0");
}

int parse_pages(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	u64 page = getpagesize(), size = read_size(arg, page);
	unsigned int *pages = opt->value;

	if (!size || size > MAX_PAGES * page)
		return option__refuse(opt, arg, "1 to 262144 pages, or a size such as 512K");
	for (*pages = 1; *pages * page < size;)
		*pages *= 2;
	return 0;
}

int parse_size(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	u64 size = read_size(arg, 1);

	*(u64 *)opt->value = size;
	return size >= MIN_FILE_SIZE ?
		       0 :
		       option__refuse(opt, arg, "a size of 16K or more, such as 200M");
}

int parse_compression(const struct option *opt, const char *arg, int unset)
{
	char *rest = "";
	int level = arg ? (int)read_number(arg, MAX_COMPRESSION, &rest) : !unset;

	*(int *)opt->value = level;
	return (level || unset) && !*rest ? 0 : option__refuse(opt, arg, "a level from 1 to 22");
}

int parse_seconds(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	char *rest;
	double seconds = strtod(arg, &rest);

	*(double *)opt->value = seconds;
	if (seconds > 0 && seconds < 1e9 && (!*rest || !strcmp(rest, "s")))
		return 0;
	return option__refuse(opt, arg, "a number of seconds above 0, such as 30 or 0.5");
}

int parse_delay(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	char *rest;
	unsigned int ms = read_number(arg, INT_MAX, &rest);

	*(unsigned int *)opt->value = ms;
	if ((ms && !*rest) || !strcmp(arg, "0"))
		return 0;
	return option__refuse(opt, arg, "a whole number of milliseconds, such as 5000");
}

int parse_count(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	char *rest;
	unsigned int count = read_number(arg, INT_MAX, &rest);

	*(unsigned int *)opt->value = count;
	return count && !*rest ? 0 : option__refuse(opt, arg, "a whole number above 0");
}

/* As in perf, the letter's case tells minutes from megabytes. */
int parse_switch(const struct option *opt, const char *arg, int unset)
{
	static const char time_units[] = "smhd";
	static const unsigned int seconds[] = { 1, 60, 60 * 60, 24 * 60 * 60 };
	struct switch_rule *rule = opt->value;
	const char *unit;
	char *rest;
	double val;

	*rule = (struct switch_rule){ .enabled = !unset };
	if (unset || !arg || !strcmp(arg, "signal"))
		return 0;
	val = strtod(arg, &rest);
	unit = *rest && !rest[1] ? strchr(time_units, *rest) : NULL;
	if (unit)
		val *= seconds[unit - time_units];
	if (unit && val >= MIN_SWITCH_SECONDS && val < 1e9)
		rule->interval = val * NSEC_PER_SEC;
	else if (!unit && *rest)
		rule->size = read_size(arg, 1);
	if (rule->interval || rule->size >= MIN_FILE_SIZE)
		return 0;
	return option__refuse(
		opt, arg,
		"signal, a size of 16K or more such as 200M, or a time such as 30s, 10m, 2h or 1d");
}

int recorder__parse_options(struct recorder *recorder, int argc, const char **argv,
			    const struct option *options, const char *const usage[], int flags)
{
	int nr_left;

	recorder->file.path = "perf.data";
	recorder->messages.show = builtin__show;
	vec__append(&recorder->cmdline, argv, argc + 1);
	nr_left = parse_options(argc, argv, options, usage, flags | PARSE_OPT_STOP_AT_NON_OPTION);
	/* gcc-auto-profile gives this word another meaning, so it must not pass for an abbreviation. */
	for (int i = 1; i < argc - nr_left; i++)
		if (!strcmp(recorder->cmdline.v[i], "--all"))
			usage_with_options_msg(
				usage, options,
				"--all is ambiguous; for every task, give --all-cpus");
	return nr_left;
}

void recorder__print_summary(const struct recorder *recorder, const char *how)
{
	const struct recording *rec = &recorder->rec;
	u64 bytes = rec->earlier.bytes + rec->writer.end;
	char branches[48] = "", parts[48] = "";
	bool small = bytes < 1e6;

	if (rec->branches)
		snprintf(branches, sizeof(branches), ", %" PRIu64 " branches", rec->branches);
	if (recorder->nr_parts > 1)
		snprintf(parts, sizeof(parts), "%u parts up to ", recorder->nr_parts);
	pr_info("recorded %" PRIu64 " sample%s%s (%s) in %s%s, %.1f %s", rec->samples,
		rec->samples == 1 ? "" : "s", branches, how, parts, recorder->file.path,
		bytes / (small ? 1e3 : 1e6), small ? "KB" : "MB");
}

void recorder__warn_lost(struct recorder *recorder)
{
	if (recorder->rec.lost)
		messages__warn(
			&recorder->messages,
			"%" PRIu64
			" samples were lost, as the ring buffers overflowed; sample less often (-F), or give them more pages (-m)",
			recorder->rec.lost);
}

void recorder__json(const struct recorder *recorder, struct json *json)
{
	json__string(json, "data", recorder->file.path);
	json__u64(json, "samples", recorder->rec.samples);
	json__u64(json, "branches", recorder->rec.branches);
	json__u64(json, "lost", recorder->rec.lost);
	if (recorder->switch_output.enabled)
		json__u64(json, "parts", recorder->nr_parts);
	messages__json(&recorder->messages, json);
}
