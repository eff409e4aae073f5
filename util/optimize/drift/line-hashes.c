// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <unistd.h>
#include <zlib.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/strbuf.h"
#include "util/base/words.h"
#include "util/optimize/drift/line-hashes.h"
#include "util/profile/format.h"

#define HASH_DIGITS 5
#define HASH_BITS (4 * HASH_DIGITS)
/* In print, this precedes the conditions of the lines that follow, in as many digits as a hash has. */
#define CONDITIONS_MARK '+'
#define SOURCE_MAX_BYTES (64 << 20)

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool is_flow_keyword(const char *name, size_t length)
{
	static const char *const keywords[] = { "if",	  "else",  "for",  "while",    "do",
						"switch", "case",  "goto", "continue", "break",
						"return", "throw", "loop", "match",    NULL };

	for (const char *const *keyword = keywords; *keyword; keyword++)
		if (strlen(*keyword) == length && !strncmp(name, *keyword, length))
			return true;
	return false;
}

/* The closing quote of the literal that starts at @at, or @at if it has none on this line. */
static const char *skip_literal(const char *at)
{
	const char *end = at + 1;

	/* An apostrophe may also start a lifetime in Rust, or separate digits in C++. */
	if (*at == '\'' && at[1] != '\\')
		return at[1] && at[1] != '\n' && at[2] == '\'' ? at + 2 : at;
	while (*end && *end != '\n' && *end != *at)
		end += *end == '\\' && end[1] && end[1] != '\n' ? 2 : 1;
	return *end == *at ? end : at;
}

/* Hash the line at *@text and step to its end. The other two carry over from line to line. */
static u32 hash_line(const char **text, bool *in_comment, int *depth)
{
	bool has_code = false, has_flow = false, follows_name = false;
	const char *at = *text, *end = strchrnul(at, '\n');
	u32 crc = 0;

	for (; at < end; at++) {
		size_t length = 1;

		if (strstarts(at, *in_comment ? "*/" : "/*")) {
			*in_comment = !*in_comment;
			at++;
			continue;
		}
		if (*in_comment || isspace((unsigned char)*at))
			continue;
		if (strstarts(at, "//"))
			break;
		if (*at == '"')
			at = skip_literal(at);
		else if (*at == '\'')
			length = skip_literal(at) + 1 - at;
		while (is_name_character(*at) && is_name_character(at[length]))
			length++;
		has_flow |= *at == '?' || (*at == '(' && follows_name) || strstarts(at, "&&") ||
			    strstarts(at, "||") || is_flow_keyword(at, length);
		follows_name = is_name_character(*at);
		*depth += (*at == '{') - (*at == '}');
		has_code = true;
		crc = crc32(crc, (const u8 *)at, length);
		at += length - 1;
	}
	*text = end;
	return has_code ? ((line__text(crc) & ~LINE_HAS_FLOW) ?: 2) | has_flow : 0;
}

/* Whether the line at @text is the preprocessor's @directive. */
static bool is_directive(const char *text, const char *directive)
{
	text += strspn(text, " \t");
	return *text == '#' && strstarts(text + 1 + strspn(text + 1, " \t"), directive);
}

/* Whether @text starts with '#ifndef NAME', and its next directive is '#define NAME'. */
static bool is_include_guard(const char *text)
{
	char tested[256], defined[256];
	/* sscanf() would measure all the rest of the file. */
	char *start = xstrndup(text, 2 * sizeof(tested));
	bool is_guard = sscanf(start, " # ifndef %255s%*[^#]# define %255s", tested, defined) ==
				2 &&
			!strcmp(tested, defined);

	free(start);
	return is_guard;
}

/* An open conditional of the preprocessor, a cfg attribute of Rust or a build constraint of Go. */
struct condition {
	u32 hash; /* Of its directives so far, within LINE_CONDITIONS. It is 0 if it always holds. */
	bool never_holds;
	bool is_attribute; /* It ends with the item that starts at ->depth. */
	int depth;
};

struct conditions {
	VEC(struct condition) open;
	u32 sum; /* Of the hashes of ->open. */
	size_t nr_never_hold;
};

static u32 condition_hash(u32 earlier, const void *bytes, size_t size)
{
	return (crc32(earlier, bytes, size) % (LINE_CONDITIONS >> HASH_BITS) + 1) << HASH_BITS;
}

static void conditions__push(struct conditions *conditions, struct condition condition)
{
	vec__push(&conditions->open, condition);
	conditions->sum += condition.hash;
	conditions->nr_never_hold += condition.never_holds;
}

static struct condition conditions__pop(struct conditions *conditions)
{
	struct condition last = {};

	if (conditions->open.nr)
		last = conditions->open.v[--conditions->open.nr];
	conditions->sum -= last.hash;
	conditions->nr_never_hold -= last.never_holds;
	return last;
}

/* Follow the line at @text, which has @hash, if it is a conditional directive. Returns whether it is. */
static bool conditions__follow_directive(struct conditions *conditions, const char *text, u32 hash)
{
	struct condition next = {};

	if (is_directive(text, "endif")) {
		conditions__pop(conditions);
		return true;
	}
	if (is_directive(text, "el")) {
		struct condition last = conditions__pop(conditions);

		if (!last.never_holds || !is_directive(text, "else"))
			next.hash = condition_hash(last.hash, &hash, sizeof(hash));
	} else if (!is_directive(text, "if")) {
		return false;
	} else if (is_directive(text, "if 0") && !memchr(text, '|', strcspn(text, "\n"))) {
		next.never_holds = true;
	} else if (!is_include_guard(text)) {
		next.hash = condition_hash(0, &hash, sizeof(hash));
	}
	conditions__push(conditions, next);
	return true;
}

/* Follow Rust's and Go's conditions past the line at @text, over which the braces go from @depth to @next. */
static void conditions__follow_attributes(struct conditions *conditions, const char *text,
					  int depth, int next)
{
	const char *start = text + strspn(text, " \t");
	size_t length = strcspn(start, "\r\n");
	bool is_attribute = strstarts(start, "#[cfg(");

	if (is_attribute || strstarts(text, "//go:build "))
		conditions__push(conditions, (struct condition){ condition_hash(0, start, length),
								 .is_attribute = is_attribute,
								 .depth = depth });
	if (strstarts(start, "//") || strcspn(start, ";}\n") >= length)
		return;
	while (conditions->open.nr && conditions->open.v[conditions->open.nr - 1].is_attribute &&
	       conditions->open.v[conditions->open.nr - 1].depth >= next)
		conditions__pop(conditions);
}

void line_hashes__from_text(struct line_hashes *lines, struct brace_depths *depths,
			    const char *text)
{
	struct conditions conditions = {};
	bool in_comment = false;
	int depth = 0;

	if (strstarts(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	for (; *text; text += *text == '\n') {
		const char *line = in_comment ? "" : text;
		int next = depth;
		u32 hash = hash_line(&text, &in_comment, &next);

		if (conditions__follow_directive(&conditions, line, hash) ||
		    conditions.nr_never_hold) {
			vec__push(lines, 0);
		} else {
			vec__push(lines, hash ? hash | conditions.sum : 0);
			conditions__follow_attributes(&conditions, line, depth, next);
			depth = next;
		}
		vec__push(depths, depth);
	}
	vec__exit(&conditions.open);
}

u32 line_hashes__scope(const struct line_hashes *lines, const struct brace_depths *depths,
		       size_t start)
{
	int depth = start ? depths->v[start - 1] : 0, outside = 0;
	const char *brace = "{";
	u32 lone_brace = hash_line(&brace, &(bool){ false }, &outside), scope = 0;
	bool needs_head = false;

	while (start-- && (depth > 0 || needs_head)) {
		u32 text = line__text(lines->v[start]);

		outside = start ? depths->v[start - 1] : 0;
		if (!text || (outside >= depth && !needs_head))
			continue;
		needs_head = text == lone_brace;
		scope = crc32(scope, (const u8 *)&text, sizeof(text));
		depth = outside < depth ? outside : depth;
	}
	return scope;
}

size_t brace_depths__function_length(const struct brace_depths *depths, size_t start, size_t most)
{
	int outside = start ? depths->v[start - 1] : 0;
	size_t end = start;
	bool is_open = false;

	while (end < depths->nr && end - start < most) {
		int depth = depths->v[end++];

		if (depth < outside || (is_open && depth == outside))
			break;
		is_open |= depth > outside;
	}
	return end - start;
}

char *source__read(const char *path)
{
	/* Reading a pipe would block. */
	int fd = file__open_regular(path, NULL);
	size_t size;
	char *text;

	if (fd < 0)
		return NULL;
	close(fd);
	return file__read(path, SOURCE_MAX_BYTES, &text, &size, NULL) ? NULL : text;
}

void line_hashes__print(const struct line_hashes *lines, FILE *fp)
{
	u32 conditions = 0;

	vec__for_each(lines, hash) {
		if (*hash && (*hash & LINE_CONDITIONS) != conditions) {
			conditions = *hash & LINE_CONDITIONS;
			fprintf(fp, "%c%0*x", CONDITIONS_MARK, HASH_DIGITS,
				conditions >> HASH_BITS);
		}
		if (*hash)
			fprintf(fp, "%0*x", HASH_DIGITS, line__text(*hash));
		else
			fputc('.', fp);
	}
	if (!lines->nr)
		fputc('.', fp);
}

bool line_hashes__parse(struct line_hashes *lines, const char *word)
{
	u32 conditions = 0;

	while (*word) {
		char digits[HASH_DIGITS + 1] = "";
		bool is_conditions = *word == CONDITIONS_MARK;

		if (*word == '.') {
			vec__push(lines, 0);
			word++;
			continue;
		}
		word += is_conditions;
		memcpy(digits, word, strnlen(word, HASH_DIGITS));
		if (strspn(digits, "0123456789abcdef") != HASH_DIGITS)
			return false;
		if (is_conditions)
			conditions = strtoul(digits, NULL, 16) << HASH_BITS;
		else
			vec__push(lines, strtoul(digits, NULL, 16) | conditions);
		word += HASH_DIGITS;
	}
	return true;
}
