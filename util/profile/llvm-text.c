// SPDX-License-Identifier: GPL-2.0
/* LLVM's text sample profile. */
#include <ctype.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/profile/codec.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"
#define DIGITS "0123456789"
/* The format has no such flag, and LLVM skips comments. */
#define FLOW_SENSITIVE_COMMENT "# flow-sensitive discriminators"

static char *skip_blanks(char *text)
{
	return text + strspn(text, BLANKS);
}

static char *after_prefix(char *text, const char *prefix)
{
	return strstarts(text, prefix) ? text + strlen(prefix) : NULL;
}

/* End @text after @len bytes, and return the next word. */
static char *split(char *text, size_t len)
{
	char *next = text[len] ? skip_blanks(text + len + 1) : text + len;

	text[len] = '\0';
	return next;
}

static u64 parse_number(struct decoder *dec, const char *text, u64 limit)
{
	u64 number;

	errno = 0;
	number = strtoull(text, NULL, 10);
	if (!*text || text[strspn(text, DIGITS)])
		decoder__fail(dec, "'%.40s' is not a whole number in plain digits", text);
	else if (errno || number > limit)
		decoder__fail(dec, "%.40s is past the limit of %" PRIu64, text, limit);
	return number;
}

/* Cut ":NUMBER" off the end of @text. */
static u64 parse_last_number(struct decoder *dec, char *text, const char *form)
{
	char *colon = strrchr(text, ':');

	if (colon && colon != text)
		return parse_number(dec, split(colon, 0), UINT64_MAX);
	decoder__fail(dec, "expected %s", form);
	return 0;
}

/* Parse "NAME:TOTAL". */
static struct profile_func *parse_func(struct decoder *dec, struct profile_func *caller,
				       struct profile_loc loc, char *text, const char *form)
{
	u64 total = parse_last_number(dec, text, form);
	struct profile_func *func = decoder__func(dec, caller, loc, decoder__name(dec, text, NULL));

	if (func)
		func->total = count__add(func->total, total);
	return func;
}

static struct profile_func *parse_outermost(struct decoder *dec, char *text)
{
	static const char form[] = "'FUNCTION:TOTAL:HEAD'";
	struct profile_func *func;
	u64 head;

	if (*text == '[')
		decoder__fail(dec, CONTEXT_ADVICE);
	head = parse_last_number(dec, text, form);
	func = parse_func(dec, NULL, (struct profile_loc){}, text, form);
	if (func)
		func->head = count__add(func->head, head);
	return func;
}

/* A name may hold colons and spaces, so a target ends only after a colon and a whole number. */
static size_t target_length(const char *text)
{
	for (const char *at = text; (at = strchr(at, ':')); at++) {
		size_t digits = strspn(at + 1, DIGITS);

		if (digits && at[1 + digits] && strchr(BLANKS, at[1 + digits]))
			return at + 1 + digits - text;
	}
	return strlen(text);
}

static void parse_counts(struct decoder *dec, struct profile_func *func, struct profile_loc loc,
			 char *text)
{
	char *next = split(text, strcspn(text, BLANKS));
	u64 count = parse_number(dec, text, UINT64_MAX);
	struct profile_line *line = decoder__line(dec, func, loc, count);

	while (*next && !dec->ret) {
		text = next;
		next = split(text, target_length(text));
		count = parse_last_number(dec, text, "'TARGET:COUNT'");
		decoder__target(dec, line, decoder__name(dec, text, NULL), count);
	}
}

static void parse_metadata(struct decoder *dec, struct profile_func *func, char *text)
{
	char *value = split(text, strcspn(text, ":"));

	if (!strcmp(text, "!CFGChecksum")) {
		func->checksum = parse_number(dec, value, UINT64_MAX);
		dec->profile->probes = true;
	} else if (!strcmp(text, "!Attributes")) {
		profile__add_attributes(dec->profile, func, parse_number(dec, value, UINT32_MAX));
	} else {
		decoder__fail(dec, "expected '!CFGChecksum: N' or '!Attributes: N'");
	}
}

/* These two take the innermost function that is open, and return the one that is open after. */
static struct profile_func *parse_body(struct decoder *dec, struct profile_func *func, char *text)
{
	static const char form[] = "'OFFSET: COUNT' or 'OFFSET: FUNCTION:TOTAL'";
	char *rest = split(text, strcspn(text, ":")), *dot = strchr(text, '.');
	struct profile_loc loc = {};

	if (!*rest)
		decoder__fail(dec, "expected %s", form);
	if (dot)
		loc.discriminator = parse_number(dec, split(dot, 0), UINT32_MAX);
	loc.offset = parse_number(dec, text, PROFILE_MAX_OFFSET);
	if (!isdigit((unsigned char)*rest))
		return parse_func(dec, func, loc, rest, form);
	parse_counts(dec, func, loc, rest);
	return func;
}

static struct profile_func *parse_line(struct decoder *dec, struct profile_func *func, char *text)
{
	size_t indent, len;

	text = after_prefix(text, BYTE_ORDER_MARK) ?: text;
	for (len = strlen(text); len && strchr(BLANKS, text[len - 1]);)
		text[--len] = '\0';
	if (!strcmp(text, FLOW_SENSITIVE_COMMENT))
		dec->profile->flow_sensitive = true;
	if (!len || *skip_blanks(text) == '#')
		return func;

	indent = strspn(text, " ");
	if (text[indent] == '\t')
		decoder__fail(dec, "a tab hides the inline depth; use one space for each level");
	if (!indent)
		return parse_outermost(dec, text);
	if (!func || indent > func->depth + 1) {
		decoder__fail(dec, "indented too far; use one space for each inline level");
		return NULL;
	}
	while (func->depth >= indent)
		func = func->caller;
	if (text[indent] != '!')
		return parse_body(dec, func, text + indent);
	parse_metadata(dec, func, text + indent);
	return func;
}

void llvm_text__decode(struct decoder *dec)
{
	char *copy = strndup((const char *)dec->cur.data, dec->cur.size);
	struct profile_func *func = NULL;

	dec->format = PROFILE_LLVM_TEXT;
	for (char *next = decoder__need(dec, copy); !dec->ret && *next;) {
		char *line = next, *end = line + strcspn(line, "\r\n");

		next = end + strspn(end, "\r");
		next += *next == '\n';
		*end = '\0';
		dec->line_number++;
		func = parse_line(dec, func, line);
	}
	free(copy);
}

/* Whether @text reads back as itself, wherever it stands. */
static bool is_writable(const char *text)
{
	return !strchr(BLANKS DIGITS "#[", *text) && !strpbrk(text, "\r\n") &&
	       !strstarts(text, BYTE_ORDER_MARK) && target_length(text) == strlen(text);
}

void profile_loc__print(struct profile_loc loc, int indent, FILE *fp)
{
	fprintf(fp, "%*s%u", indent, "", loc.offset);
	if (loc.discriminator)
		fprintf(fp, ".%u", loc.discriminator);
	fputs(": ", fp);
}

static void print_body(const struct encoder *enc, const struct profile_func *func)
{
	int indent = func->depth + 1;
	FILE *fp = enc->fp;

	vec__for_each(&func->lines, line) {
		profile_loc__print((*line)->loc, indent, fp);
		fprintf(fp, "%" PRIu64, (*line)->count);
		vec__for_each(&(*line)->targets, target)
			fprintf(fp, " %s:%" PRIu64, (*target)->name->text, (*target)->count);
		fputc('\n', fp);
	}
	vec__for_each(&func->inlined, callee) {
		profile_loc__print((*callee)->loc, indent, fp);
		fprintf(fp, "%s:%" PRIu64 "\n", (*callee)->name->text, (*callee)->total);
		print_body(enc, *callee);
	}
	if (enc->profile->probes)
		fprintf(fp, "%*s!CFGChecksum: %" PRIu64 "\n", indent, "", func->checksum);
	if (func->attributes)
		fprintf(fp, "%*s!Attributes: %u\n", indent, "", func->attributes);
}

int llvm_text__encode(struct encoder *enc)
{
	struct profile_funcs funcs = {};

	vec__for_each(&enc->names, name)
		if (!is_writable((*name)->text))
			return error__set(
				enc->err, -EINVAL,
				"LLVM's text form cannot hold the name '%.200s'; use --format llvm",
				(*name)->text);
	if (profile__hottest_first(enc->profile, &funcs))
		return error__nomem(enc->err);
	if (enc->profile->flow_sensitive)
		fputs(FLOW_SENSITIVE_COMMENT "\n", enc->fp);
	vec__for_each(&funcs, func) {
		fprintf(enc->fp, "%s:%" PRIu64 ":%" PRIu64 "\n", (*func)->name->text,
			(*func)->total, (*func)->head);
		print_body(enc, *func);
	}
	vec__exit(&funcs);
	return 0;
}
