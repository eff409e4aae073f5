// SPDX-License-Identifier: GPL-2.0
/* LLVM's text sample profile. */
#include <ctype.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include "util/profile/codec.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"
#define DIGITS "0123456789"
/* The format has no such flag, and LLVM skips comments. */
#define FLOW_SENSITIVE_COMMENT "# flow-sensitive discriminators"

struct parser {
	struct decoder *dec;
	size_t line_number;
	struct profile_func *func; /* the innermost one that is open */
};

#define parser__fail(parser, fmt, ...)                                                     \
	error__set((parser)->dec->err, -EBADMSG, "%s:%zu: " fmt, (parser)->dec->cur.path, \
		   (parser)->line_number, ##__VA_ARGS__)

static char *skip_blanks(char *text)
{
	return text + strspn(text, BLANKS);
}

static char *after_prefix(char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static int parse_number(struct parser *parser, const char *text, u64 limit, u64 *number)
{
	if (!*text || text[strspn(text, DIGITS)])
		return parser__fail(parser, "'%.40s' is not a whole number in plain digits", text);
	errno = 0;
	*number = strtoull(text, NULL, 10);
	if (errno || *number > limit)
		return parser__fail(parser, "%.40s is past the limit of %" PRIu64, text, limit);
	return 0;
}

/* Cut ":NUMBER" off the end of @text. */
static int parse_last_number(struct parser *parser, char *text, const char *form, u64 *number)
{
	char *colon = strrchr(text, ':');

	if (!colon || colon == text)
		return parser__fail(parser, "expected '%s'", form);
	*colon = '\0';
	return parse_number(parser, skip_blanks(colon + 1), UINT64_MAX, number);
}

static int parse_name(struct parser *parser, const char *text, const struct profile_name **name)
{
	struct profile *profile = parser->dec->profile;

	if (strlen(text) > PROFILE_MAX_NAME)
		return parser__fail(parser, "a name is past the limit of %d bytes", PROFILE_MAX_NAME);
	*name = profile__name(profile, text, NULL);
	if (!*name)
		return error__nomem(parser->dec->err);
	return decoder__check_names(parser->dec, profile->names.nr);
}

static int parser__enter(struct parser *parser, struct profile_func *func, u64 total, u64 head)
{
	if (!func)
		return error__nomem(parser->dec->err);
	func->total = count__add(func->total, total);
	func->head = count__add(func->head, head);
	parser->func = func;
	return 0;
}

static int parse_function(struct parser *parser, char *text)
{
	static const char form[] = "FUNCTION:TOTAL:HEAD";
	const struct profile_name *name;
	u64 head, total;

	if (*text == '[')
		return parser__fail(parser, CONTEXT_ADVICE);
	return parse_last_number(parser, text, form, &head) ?:
	       parse_last_number(parser, text, form, &total) ?: parse_name(parser, text, &name) ?:
	       parser__enter(parser, profile__func(parser->dec->profile, name), total, head);
}

static int parse_inlined(struct parser *parser, struct profile_loc loc, char *text)
{
	const struct profile_name *name;
	u64 total;

	if (parser->func->depth >= PROFILE_MAX_DEPTH)
		return parser__fail(parser, "inlining is past the limit of %d levels",
				    PROFILE_MAX_DEPTH);
	return parse_last_number(parser, text, "OFFSET: COUNT' or 'OFFSET: FUNCTION:TOTAL", &total) ?:
	       parse_name(parser, text, &name) ?:
	       parser__enter(parser, profile__inlined(parser->dec->profile, parser->func, loc, name),
			     total, 0);
}

/* A name may hold colons and spaces, so a target ends only after a colon and a whole number. */
static size_t target_length(const char *text)
{
	for (const char *at = text; (at = strchr(at, ':')); at++) {
		size_t digits = strspn(at + 1, DIGITS);

		if (digits && strchr(BLANKS, at[1 + digits]))
			return at + 1 + digits - text;
	}
	return strlen(text);
}

/* End @text after @len bytes, and return the next word. */
static char *split(char *text, size_t len)
{
	char *next = skip_blanks(text + len);

	text[len] = '\0';
	return next;
}

static int parse_target(struct parser *parser, struct profile_line *line, char *text)
{
	const struct profile_name *name;
	struct profile_target *target;
	u64 count;
	int ret = parse_last_number(parser, text, "TARGET:COUNT", &count) ?:
		  parse_name(parser, text, &name);

	if (ret)
		return ret;
	target = profile__target(parser->dec->profile, line, name);
	if (!target)
		return error__nomem(parser->dec->err);
	target->count = count__add(target->count, count);
	return 0;
}

static int parse_counts(struct parser *parser, struct profile_loc loc, char *text)
{
	char *next = split(text, strcspn(text, BLANKS));
	struct profile_line *line;
	u64 count;
	int ret = parse_number(parser, text, UINT64_MAX, &count) ?:
		  decoder__line(parser->dec, parser->func, loc, count, &line);

	while (!ret && *next) {
		text = next;
		next = split(text, target_length(text));
		ret = parse_target(parser, line, text);
	}
	return ret;
}

static int parse_metadata(struct parser *parser, char *text)
{
	struct profile *profile = parser->dec->profile;
	char *value = after_prefix(text, "!CFGChecksum:");
	u64 number = 0;
	int ret;

	if (value) {
		profile->probes = true;
		return parse_number(parser, skip_blanks(value), UINT64_MAX, &parser->func->checksum);
	}
	value = after_prefix(text, "!Attributes:");
	if (!value)
		return parser__fail(parser, "expected '!CFGChecksum: N' or '!Attributes: N'");
	ret = parse_number(parser, skip_blanks(value), UINT32_MAX, &number);
	profile__add_attributes(profile, parser->func, number);
	return ret;
}

static int parse_body(struct parser *parser, char *text)
{
	char *rest = strchr(text, ':'), *dot;
	u64 offset, discriminator = 0;
	struct profile_loc loc;
	int ret;

	if (!rest)
		return parser__fail(parser, "expected 'OFFSET: COUNT'");
	*rest = '\0';
	rest = skip_blanks(rest + 1);
	dot = strchr(text, '.');
	if (dot)
		*dot = '\0';
	ret = parse_number(parser, text, PROFILE_MAX_OFFSET, &offset);
	if (!ret && dot)
		ret = parse_number(parser, dot + 1, UINT32_MAX, &discriminator);
	if (ret)
		return ret;
	loc = (struct profile_loc){ offset, discriminator };
	return isdigit((unsigned char)*rest) ? parse_counts(parser, loc, rest) :
					       parse_inlined(parser, loc, rest);
}

static int parse_line(struct parser *parser, char *text)
{
	size_t indent, len;

	text = after_prefix(text, BYTE_ORDER_MARK) ?: text;
	for (len = strlen(text); len && strchr(BLANKS, text[len - 1]);)
		text[--len] = '\0';
	if (!strcmp(text, FLOW_SENSITIVE_COMMENT))
		parser->dec->profile->flow_sensitive = true;
	if (!len || *skip_blanks(text) == '#')
		return 0;

	indent = strspn(text, " ");
	if (text[indent] == '\t')
		return parser__fail(parser, "a tab hides the inline depth; use one space a level");
	if (!indent)
		return parse_function(parser, text);
	if (!parser->func || indent > parser->func->depth + 1)
		return parser__fail(parser, "indented too far; use one space for each inline level");
	while (parser->func->depth >= indent)
		parser->func = parser->func->caller;
	return text[indent] == '!' ? parse_metadata(parser, text + indent) :
				     parse_body(parser, text + indent);
}

int llvm_text__decode(struct decoder *dec)
{
	char *copy = strndup((const char *)dec->cur.data, dec->cur.size), *next = copy;
	struct parser parser = { .dec = dec };
	int ret = copy ? 0 : error__nomem(dec->err);

	dec->format = PROFILE_LLVM_TEXT;
	while (!ret && *next) {
		char *line = next, *end = line + strcspn(line, "\r\n");

		next = end + strspn(end, "\r");
		next += *next == '\n';
		*end = '\0';
		parser.line_number++;
		ret = parse_line(&parser, line);
	}
	free(copy);
	return ret;
}

/* Whether @text reads back as itself, wherever it stands. */
static bool is_writable(const char *text)
{
	return !strchr(BLANKS DIGITS "#[", *text) && !strpbrk(text, "\r\n") &&
	       strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) &&
	       target_length(text) == strlen(text);
}

static void print_loc(FILE *fp, int indent, struct profile_loc loc)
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
		print_loc(fp, indent, (*line)->loc);
		fprintf(fp, "%" PRIu64, (*line)->count);
		vec__for_each(&(*line)->targets, target)
			fprintf(fp, " %s:%" PRIu64, (*target)->name->text, (*target)->count);
		fputc('\n', fp);
	}
	vec__for_each(&func->inlined, callee) {
		print_loc(fp, indent, (*callee)->loc);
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
			return error__set(enc->err, -EINVAL,
					  "LLVM's text form cannot hold the name '%.200s'; use --format llvm",
					  (*name)->text);
	if (profile__hottest_first(enc->profile, &funcs))
		return error__nomem(enc->err);
	if (enc->profile->flow_sensitive)
		fputs(FLOW_SENSITIVE_COMMENT "\n", enc->fp);
	vec__for_each(&funcs, func) {
		fprintf(enc->fp, "%s:%" PRIu64 ":%" PRIu64 "\n", (*func)->name->text, (*func)->total,
			(*func)->head);
		print_body(enc, *func);
	}
	vec__exit(&funcs);
	return 0;
}
