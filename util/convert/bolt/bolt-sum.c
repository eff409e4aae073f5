// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/convert/bolt/bolt-sum.h"
#include "util/profile/format.h"

#define BLANKS " \t"
#define MAX_FIELDS 8
/* A file with a smaller share of its counts at places that the others have is of another build. */
#define SAME_BUILD_SHARE 0.1

/*
 * The kinds of line, by their first character. Each letter of @fields is a field: "k" for the kind
 * of what follows, "s" for a symbol, "x" for an address or offset, and "n" for a count.
 */
static const struct record {
	enum bolt_form form;
	const char *starts, *fields;
} records[] = {
	{ BOLT_PRE_AGGREGATED, "B", "kxxnn" },	{ BOLT_PRE_AGGREGATED, "Ffr", "kxxn" },
	{ BOLT_PRE_AGGREGATED, "TR", "kxxxn" }, { BOLT_PRE_AGGREGATED, "S", "kxn" },
	{ BOLT_BRANCHES, "012", "ksxksxnn" },	{ BOLT_BRANCHES, "345", "ksxksxn" },
	{ BOLT_ADDRESSES, "012", "ksxn" },	{ BOLT_ADDRESSES, "345", "ksxksxn" },
};

const char *bolt_form__describe(enum bolt_form form)
{
	static const char *const texts[] = {
		[BOLT_PRE_AGGREGATED] = "BOLT's pre-aggregated branches",
		[BOLT_BRANCHES] = "BOLT's fdata, with branches",
		[BOLT_ADDRESSES] = "BOLT's fdata",
	};

	return texts[form];
}

/* BOLT reads counts as signed numbers. */
static void bolt_sum__count(struct bolt_sum *sum, const char *place, const struct bolt_counts *more,
			    u64 weight)
{
	const char *known = strtab__intern(&sum->places, place);
	struct bolt_counts *counts;

	vec__reserve(&sum->counts, 1);
	if (strtab__id(known) == sum->counts.nr)
		sum->counts.v[sum->counts.nr++] = (struct bolt_counts){ .nr = more->nr };
	counts = &sum->counts.v[strtab__id(known)];
	for (size_t i = 0; i < more->nr; i++)
		counts->v[i] = min_t(u64, count__add(counts->v[i], count__mul(more->v[i], weight)),
				     INT64_MAX);
}

/* Leave one space between the fields of @line, and point @fields at them. Returns their number. */
static size_t split_fields(char *line, char *fields[MAX_FIELDS + 1])
{
	char *from = line + strspn(line, BLANKS), *to = line;
	size_t nr = 0;

	for (; *from && nr <= MAX_FIELDS; from += strspn(from, BLANKS)) {
		if (nr)
			*to++ = ' ';
		fields[nr++] = to;
		while (*from && !strchr(BLANKS, *from)) {
			/* A symbol's spaces and backslashes are escaped. */
			if (*from == '\\' && from[1])
				*to++ = *from++;
			*to++ = *from++;
		}
	}
	*to = '\0';
	return nr;
}

static bool is_field(const char *field, char kind)
{
	size_t len = strcspn(field, " ");

	switch (kind) {
	case 'k':
		return len == 1;
	case 'x': /* An address may follow a build id, or "X" for foreign code. */
		return len == strspn(field, "0123456789abcdefABCDEFxX:-");
	case 'n':
		return len == strspn(field, "0123456789");
	default:
		return true;
	}
}

/* Returns -EBADMSG if @line is not a record of the file's form. */
static int bolt_sum__parse_record(struct bolt_sum *sum, char *line, char **fields, size_t nr)
{
	struct bolt_counts counts = {};
	const char *kinds = "";

	sum->form = sum->form ?: *line >= '0' && *line <= '9' ? BOLT_BRANCHES : BOLT_PRE_AGGREGATED;
	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		if (records[i].form == sum->form && strchr(records[i].starts, *line))
			kinds = records[i].fields;
	if (nr != strlen(kinds))
		return -EBADMSG;
	for (size_t i = 0; i < nr; i++) {
		if (!is_field(fields[i], kinds[i]))
			return -EBADMSG;
		if (kinds[i] == 'n')
			counts.v[counts.nr++] = strtoull(fields[i], NULL, 10);
	}
	fields[nr - counts.nr][-1] = '\0';
	bolt_sum__count(sum, line, &counts, 1);
	return 0;
}

static int bolt_sum__parse_line(struct bolt_sum *sum, char *line)
{
	char *fields[MAX_FIELDS + 1];
	size_t nr = split_fields(line, fields);
	bool no_branches;

	if (!nr)
		return 0;
	no_branches = !strcmp(line, "no_lbr") || strstarts(line, "no_lbr ");
	if (!sum->form && !strcmp(line, "boltedcollection")) {
		sum->translated = true;
		return 0;
	}
	if (!sum->form && (no_branches || strstarts(line, "E "))) {
		sum->form = no_branches ? BOLT_ADDRESSES : BOLT_PRE_AGGREGATED;
		sum->event = xstrdup(line);
		return 0;
	}
	return bolt_sum__parse_record(sum, line, fields, nr);
}

int bolt_sum__parse(struct bolt_sum *sum, const char *path, char *text, struct error *err)
{
	if (strstarts(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	for (size_t number = 1; text; number++) {
		char *line = strsep(&text, "\n");
		int ret;

		line[strcspn(line, "\r")] = '\0';
		ret = bolt_sum__parse_line(sum, line);
		if (ret)
			return error__set(
				err, ret,
				"%s:%zu: not a record of %s; the file is damaged, or is not from 'convert --format bolt' or perf2bolt",
				path, number,
				sum->counts.nr ? bolt_form__describe(sum->form) : "BOLT's");
	}
	if (!sum->counts.nr)
		return error__set(err, -ENODATA, "%s: holds no counts; record and convert it again",
				  path);
	return 0;
}

static int bolt_sum__merge(struct bolt_sum *sum, struct bolt_sum *part, const char *path,
			   u64 weight, struct messages *messages, struct error *err)
{
	double all = 0, common = 0;

	if (sum->form && sum->form != part->form)
		return error__set(
			err, -EINVAL,
			"%s is %s, and those before it %s; the two cannot be added up, so give the recordings to 'perf autofdo convert --format bolt'",
			path, bolt_form__describe(part->form), bolt_form__describe(sum->form));
	for (size_t i = 0; i < part->counts.nr; i++) {
		const char *place = part->places.strings.v[i];
		double count = (double)part->counts.v[i].v[0] + part->counts.v[i].v[1];

		all += count;
		common += strtab__find(&sum->places, place) ? count : 0;
		bolt_sum__count(sum, place, &part->counts.v[i], weight);
	}
	if (sum->nr_added++ && common < SAME_BUILD_SHARE * all)
		messages__warn(
			messages,
			"%s has few addresses in common with those before it; BOLT's files add up only if they are of one build",
			path);
	sum->form = part->form;
	sum->translated |= part->translated;
	if (part->event && (!sum->event || strcmp(part->event, sum->event) < 0)) {
		free(sum->event);
		sum->event = part->event;
		part->event = NULL;
	}
	return 0;
}

int bolt_sum__add(struct bolt_sum *sum, const char *path, u64 weight, struct messages *messages,
		  struct error *err)
{
	struct bolt_sum part = {};
	size_t size;
	char *text;
	int ret = file__read(strcmp(path, "-") ? path : "/dev/stdin", PROFILE_MAX_SIZE, &text,
			     &size, err);

	if (ret)
		return ret;
	if (strlen(text) != size)
		ret = error__set(err, -EBADMSG, "%s: is not UTF-8 text, as BOLT's files are", path);
	ret = ret ?: bolt_sum__parse(&part, path, text, err);
	ret = ret ?: bolt_sum__merge(sum, &part, path, weight, messages, err);
	bolt_sum__exit(&part);
	free(text);
	return ret;
}

/* This also puts the memory accesses of fdata (3 to 5) after the rest, where BOLT expects them. */
static int compare_places(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void bolt_sum__print(const struct bolt_sum *sum, FILE *fp)
{
	VEC(const char *) places = {};

	vec__append(&places, sum->places.strings.v, sum->places.strings.nr);
	vec__sort(&places, compare_places);
	/* perf2bolt writes this before "no_lbr" too, but llvm-bolt then refuses the file. */
	if (sum->translated && sum->form != BOLT_ADDRESSES)
		fputs("boltedcollection\n", fp);
	if (sum->event)
		fprintf(fp, "%s\n", sum->event);
	vec__for_each(&places, place) {
		const struct bolt_counts *counts = &sum->counts.v[strtab__id(*place)];

		fputs(*place, fp);
		for (size_t i = 0; i < counts->nr; i++)
			fprintf(fp, " %" PRIu64, counts->v[i]);
		fputc('\n', fp);
	}
	vec__exit(&places);
}

int bolt_sum__write(const struct bolt_sum *sum, const char *path, struct error *err)
{
	struct output out;
	int ret;

	if (!sum->nr_added)
		return error__set(err, -ENODATA, "no input could be used");
	ret = file__check_output(path, FILE_FOR_BOLT, err) ?: output__open(&out, path, err);
	if (ret)
		return ret;
	bolt_sum__print(sum, out.fp);
	return output__commit(&out, err);
}

void bolt_sum__exit(struct bolt_sum *sum)
{
	free(sum->event);
	strtab__exit(&sum->places);
	vec__exit(&sum->counts);
}
