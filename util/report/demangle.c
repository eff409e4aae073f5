// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <zlib.h>
#include <libiberty/demangle.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/quote.h"
#include "util/base/xalloc.h"
#include "util/report/demangle.h"

#define SHORT_NAME 90 /* characters, without the tag */
#define DEEPEST_SHOWN 4

struct demangler {
	struct demangled *buf;
	size_t len;
	jmp_buf too_long;
};

/* Back references let a short symbol stand for terabytes, so leave at once when out of room. */
static void demangler__append(const char *text, size_t len, void *arg)
{
	struct demangler *demangler = arg;

	if (len >= sizeof(demangler->buf->text) - demangler->len)
		longjmp(demangler->too_long, 1);
	memcpy(demangler->buf->text + demangler->len, text, len);
	demangler->len += len;
	demangler->buf->text[demangler->len] = '\0';
}

static bool demangle_as(int (*language)(const char *, int, demangle_callbackref, void *),
			const char *symbol, struct demangled *buf)
{
	struct demangler demangler = { .buf = buf };

	if (setjmp(demangler.too_long))
		return false;
	return language(symbol, DMGL_PARAMS | DMGL_ANSI, demangler__append, &demangler) &&
	       demangler.len;
}

const char *demangle(const char *symbol, struct demangled *buf)
{
	/* The hash that Clang adds to a static function's name means nothing to a reader. */
	const char *unique = strstr(symbol, PROFILE_UNIQUE_SUFFIX);
	char *plain = unique ? xstrndup(symbol, unique - symbol) : NULL;
	/* Rust's older names are also valid C++ ones. */
	bool done = demangle_as(rust_demangle_callback, plain ?: symbol, buf) ||
		    demangle_as(cplus_demangle_v3_callback, plain ?: symbol, buf);

	free(plain);
	return done ? buf->text : symbol;
}

/* The length of the text at @at that has brackets but opens and closes nothing; or 0. */
static size_t false_bracket(const char *at)
{
	static const char *const texts[] = {
		"operator<=>", "operator<<", "operator>>",
		"operator<",   "operator>",  "operator()",
		"->",	       "()",	     "(anonymous namespace)",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (strstarts(at, texts[i]))
			return strlen(texts[i]);
	return 0;
}

/* Copy @name to @out with "..." for all that is in more than @deepest brackets, if that fits. */
static bool elide(const char *name, int deepest, char out[SHORT_NAME + 1])
{
	static const char string[] =
		"std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
	int depth = 0, length = 0;

	for (size_t step; *name && length <= SHORT_NAME; name += step) {
		int before = depth, size = step = false_bracket(name) ?: 1;
		const char *text = name;

		if (strstarts(name, string)) {
			step = strlen(string);
			size = strlen(text = "std::string");
		} else if (step == 1) {
			depth += !!strchr("<(", *name) - (depth && strchr(">)", *name));
		}
		if (min(before, depth) <= deepest)
			length += snprintf(out + length, SHORT_NAME + 1 - length, "%.*s%s", size,
					   text, depth > deepest ? "..." : "");
	}
	return length <= SHORT_NAME;
}

const char *demangle_short(const char *symbol, struct demangled *buf)
{
	const char *name = demangle(symbol, buf);
	char shorter[SHORT_NAME + 1];
	int deepest = DEEPEST_SHOWN;

	if (name == symbol || strlen(name) <= SHORT_NAME)
		return name;
	while (deepest >= 0 && !elide(name, deepest, shorter))
		deepest--;
	snprintf(buf->text, sizeof(buf->text), "%s%s #%06lx", shorter, deepest < 0 ? "..." : "",
		 crc32_z(0, (const Bytef *)symbol, strlen(symbol)) >> 8);
	return buf->text;
}

void profile_name__print(const struct profile_name *name, FILE *fp)
{
	struct demangled buf;

	quote__terminal(fp, demangle_short(name->text, &buf));
	if (name->file) {
		fputs(" [", fp);
		quote__terminal(fp, basename(name->file));
		fputc(']', fp);
	}
}

void profile_name__json(const struct profile_name *name, struct json *json)
{
	struct demangled buf;
	const char *whole = demangle(name->text, &buf);

	json__string(json, "name", whole);
	if (whole != name->text && strlen(whole) > SHORT_NAME)
		json__string(json, "short_name", demangle_short(name->text, &buf));
	json__string(json, "symbol", name->text);
	if (name->file)
		json__string(json, "file", name->file);
}
