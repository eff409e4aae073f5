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
#define HASH_MASK ((1u << 4 * HASH_DIGITS) - 1)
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
	return has_code ? ((crc & HASH_MASK & ~LINE_HAS_FLOW) ?: 2) | has_flow : 0;
}

/* Whether the line at @text is the preprocessor's @directive. */
static bool is_directive(const char *text, const char *directive)
{
	text += strspn(text, " \t");
	return *text == '#' && strstarts(text + 1 + strspn(text + 1, " \t"), directive);
}

/* Whether '#if 0' hides the line at @text. @nesting counts the conditionals that are open in it. */
static bool is_disabled(const char *text, int *nesting)
{
	if (!*nesting)
		*nesting = is_directive(text, "if 0") && !memchr(text, '|', strcspn(text, "\n"));
	else if (is_directive(text, "if"))
		++*nesting;
	else if (is_directive(text, "endif") || (*nesting == 1 && is_directive(text, "el")))
		return (*nesting)--;
	return *nesting;
}

void line_hashes__from_text(struct line_hashes *lines, struct brace_depths *depths,
			    const char *text)
{
	bool in_comment = false;
	int depth = 0, nesting = 0;

	if (strstarts(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	for (; *text; text += *text == '\n') {
		if (!in_comment && is_disabled(text, &nesting)) {
			text = strchrnul(text, '\n');
			vec__push(lines, 0);
		} else {
			vec__push(lines, hash_line(&text, &in_comment, &depth));
		}
		vec__push(depths, depth);
	}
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
	vec__for_each(lines, hash) {
		if (*hash)
			fprintf(fp, "%0*x", HASH_DIGITS, *hash);
		else
			fputc('.', fp);
	}
	if (!lines->nr)
		fputc('.', fp);
}

bool line_hashes__parse(struct line_hashes *lines, const char *word)
{
	while (*word) {
		char digits[HASH_DIGITS + 1] = "";

		if (*word == '.') {
			vec__push(lines, 0);
			word++;
			continue;
		}
		memcpy(digits, word, strnlen(word, HASH_DIGITS));
		if (strspn(digits, "0123456789abcdef") != HASH_DIGITS)
			return false;
		vec__push(lines, strtoul(digits, NULL, 16));
		word += HASH_DIGITS;
	}
	return true;
}
