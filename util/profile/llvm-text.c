// SPDX-License-Identifier: GPL-2.0
/* LLVM's text sample profile. */
#include <ctype.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/profile/codec.h"
#include "util/profile/hashes.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
/* The format has no such flag, and LLVM skips comments. */
#define FLOW_SENSITIVE_COMMENT "# flow-sensitive discriminators"
#define FRAME_SEPARATOR " @ "
#define VTABLES "vtables "
/* With fewer digits, "1: 23:45" is more likely a mistyped count than an inlined call of a hash. */
#define MIN_HASH_DIGITS 10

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

/* Parse "OFFSET[.DISCRIMINATOR]". */
static struct profile_loc parse_loc(struct decoder *dec, char *text)
{
	char *dot = strchr(text, '.');
	struct profile_loc loc = {};

	if (dot)
		loc.discriminator = parse_number(dec, split(dot, 0), UINT32_MAX);
	loc.offset = parse_number(dec, text, PROFILE_MAX_OFFSET);
	return loc;
}

/* Parse "[CALLER:PLACE @ ... @ FUNCTION]". */
static struct profile_func *parse_context(struct decoder *dec, char *text)
{
	struct profile_func *frame = NULL;
	struct profile_loc call = {};
	char *end = text + strlen(text) - 1;

	if (*end != ']')
		decoder__fail(dec, "expected '[CALLER:OFFSET @ FUNCTION]:TOTAL:HEAD'");
	*end = '\0';
	for (text++; text && !dec->ret;) {
		char *next = strstr(text, FRAME_SEPARATOR), *colon;
		struct profile_loc place = {};

		if (next)
			*next = '\0';
		colon = strrchr(text, ':');
		if (colon && colon[1] && !colon[1 + strspn(colon + 1, DIGITS ".")])
			place = parse_loc(dec, split(colon, 0));
		frame = decoder__frame(dec, frame, call, decoder__name(dec, text, NULL));
		call = place;
		text = next ? next + strlen(FRAME_SEPARATOR) : NULL;
	}
	return dec->ret ? NULL : frame;
}

static struct profile_func *parse_outermost(struct decoder *dec, char *text)
{
	static const char form[] = "'FUNCTION:TOTAL:HEAD'";
	u64 head = parse_last_number(dec, text, form), total = parse_last_number(dec, text, form);
	struct profile_func *func = *text == '[' ? parse_context(dec, text) :
						   decoder__func(dec, NULL, (struct profile_loc){},
								 decoder__name(dec, text, NULL));

	if (func) {
		func->total = count__add(func->total, total);
		func->head = count__add(func->head, head);
	}
	return decoder__record(dec, func);
}

static struct profile_func *parse_inlined(struct decoder *dec, struct profile_func *caller,
					  struct profile_loc loc, char *text, const char *form)
{
	u64 total = parse_last_number(dec, text, form);
	struct profile_func *func = decoder__func(dec, caller, loc, decoder__name(dec, text, NULL));

	if (func)
		func->total = count__add(func->total, total);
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
	struct hashmap counts = {};

	/* Of a target that one line names twice, LLVM takes the last count. */
	while (*next && !dec->ret) {
		const struct profile_name *name;

		text = next;
		next = split(text, target_length(text));
		count = parse_last_number(dec, text, "'TARGET:COUNT'");
		name = decoder__name(dec, text, NULL);
		if (name)
			hashmap__get(&counts, name->id, 0)->val = count;
	}
	hashmap__for_each(&counts, entry)
		decoder__target(dec, line, dec->profile->names.v[entry->a], entry->val);
	hashmap__exit(&counts);
}

static void parse_metadata(struct decoder *dec, struct profile_func *func, char *text)
{
	char *value = split(text, strcspn(text, ":"));

	if (!strcmp(text, "!CFGChecksum")) {
		func->checksum = parse_number(dec, value, UINT64_MAX) ?: func->checksum;
		dec->profile->probes |= !!func->checksum;
	} else if (!strcmp(text, "!Attributes")) {
		profile__add_attributes(dec->profile, func, parse_number(dec, value, UINT32_MAX));
	} else if (strcmp(text, "!Flat") || *value) {
		/* "!Flat" says only that the function has no inlined calls. */
		decoder__fail(dec, "expected '!CFGChecksum: N', '!Attributes: N' or '!Flat'");
	}
}

/* Whether @text, which follows a place, can be the name of an inlined function and its total. */
static bool starts_with_name(const char *text)
{
	size_t digits = strspn(text, DIGITS);

	return !digits || (digits >= MIN_HASH_DIGITS && (text[digits] == ':' || !text[digits]));
}

/* These two take the innermost function that is open, and return the one that is open after. */
static struct profile_func *parse_body(struct decoder *dec, struct profile_func *func, char *text)
{
	static const char form[] = "'OFFSET: COUNT' or 'OFFSET: FUNCTION:TOTAL'";
	char *rest = split(text, strcspn(text, ":"));
	struct profile_loc loc;

	if (!*rest)
		decoder__fail(dec, "expected %s", form);
	loc = parse_loc(dec, text);
	if (strstarts(rest, VTABLES))
		dec->profile->had_vtables = true;
	else if (isdigit((unsigned char)*rest) && !(starts_with_name(rest) && strchr(rest, ':')))
		parse_counts(dec, func, loc, rest);
	else
		return parse_inlined(dec, func, loc, rest, form);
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
		return dec->outermost = parse_outermost(dec, text);
	if (!func) {
		decoder__fail(dec, "is indented, but follows no 'FUNCTION:TOTAL:HEAD'");
		return NULL;
	}
	/* As in LLVM, a line that is indented too far belongs to the innermost open function. */
	while (func->depth - dec->outermost->depth >= indent)
		func = func->caller;
	if (text[indent] != '!')
		return parse_body(dec, func, text + indent);
	parse_metadata(dec, func, text + indent);
	return func;
}

void llvm_text__decode(struct decoder *dec)
{
	char *copy = xstrndup((const char *)dec->cur.data, dec->cur.size);
	struct profile_func *func = NULL;

	dec->format = PROFILE_LLVM_TEXT;
	for (char *next = copy; !dec->ret && *next;) {
		char *line = next, *end = line + strcspn(line, "\r\n");

		next = end + strspn(end, "\r");
		next += *next == '\n';
		*end = '\0';
		dec->line_number++;
		func = parse_line(dec, func, line);
	}
	free(copy);
}

/* The first name that would not read back as itself where it stands, or NULL. */
static const char *find_unwritable(const struct encoder *enc)
{
	vec__for_each(&enc->names, name)
		if (strchr(BLANKS, *(*name)->text) || strpbrk((*name)->text, "\r\n"))
			return (*name)->text;
	profile__for_each_func(enc->profile, func) {
		const char *text = func->name->text;

		if (func->caller ? strstarts(text, VTABLES) || !starts_with_name(text) :
				   strchr("#[", *text) || strstarts(text, BYTE_ORDER_MARK))
			return text;
		vec__for_each(&func->lines, line)
			vec__for_each(&(*line)->targets, target)
				if ((*target)->name->text[target_length((*target)->name->text)])
					return (*target)->name->text;
	}
	return NULL;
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
	const char *unwritable = find_unwritable(enc);
	struct profile_funcs funcs = {};

	if (unwritable)
		return error__set(
			enc->err, -EINVAL,
			"LLVM's text form cannot hold the name '%.200s'; use --format llvm",
			unwritable);
	profile__hottest_first(enc->profile, &funcs);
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
