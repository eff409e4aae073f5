// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>
#include "builtin/recorder.h"

#define MAX_PAGES (1U << 18)
#define MAX_COMPRESSION 22
/* Enough for the header and a few samples. */
#define MIN_FILE_SIZE (16 << 10)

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

int recorder__parse_options(struct recorder *recorder, int argc, const char **argv,
			    const struct option *options, const char *const usage[], int flags)
{
	recorder->file.path = "perf.data";
	if (vec__append(&recorder->cmdline, argv, argc + 1))
		vec__exit(&recorder->cmdline);
	return parse_options(argc, argv, options, usage, flags | PARSE_OPT_STOP_AT_NON_OPTION);
}

void recorder__print_summary(const struct recorder *recorder, const char *how)
{
	const struct recording *rec = &recorder->rec;
	bool small = rec->writer.end < 1e6;
	char branches[48] = "";

	if (rec->branches)
		snprintf(branches, sizeof(branches), ", %" PRIu64 " branches", rec->branches);
	pr_info("recorded %" PRIu64 " samples%s (%s) in %s, %.1f %s", rec->samples, branches, how,
		recorder->file.path, rec->writer.end / (small ? 1e3 : 1e6), small ? "KB" : "MB");
}

void recorder__warn_lost(const struct recorder *recorder)
{
	if (recorder->rec.lost)
		pr_warning(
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
}
