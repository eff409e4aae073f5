// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <libiberty/demangle.h>
#include <string.h>
#include <linux/kernel.h>
#include "util/symbol/names.h"

static const char *const clone_words[] = {
	"cold", "part", "__part", "isra", "constprop", "lto_priv", "llvm", "localalias", "specialized",
	"argprom", "argelim",
};

static bool is_word(const char *text, const char *word)
{
	size_t len = strlen(word);

	return !strncmp(text, word, len) && (text[len] == '.' || !text[len]);
}

size_t name__source_length(const char *name)
{
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		for (size_t i = 0; dot > name && i < ARRAY_SIZE(clone_words); i++) {
			if (is_word(dot + 1, clone_words[i]))
				return dot - name;
		}
	}
	return strlen(name);
}

bool name__has_suffix(const char *name, const char *word)
{
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		if (is_word(dot + 1, word))
			return true;
	}
	return false;
}

static bool is_structor(const char *name)
{
	return is_gnu_v3_mangled_ctor(name) || is_gnu_v3_mangled_dtor(name);
}

bool name__same_structor(const char *a, const char *b)
{
	size_t at = 0;

	while (a[at] && a[at] == b[at])
		at++;
	return isdigit(a[at]) && isdigit(b[at]) && !strcmp(a + at + 1, b + at + 1) &&
	       is_structor(a) && is_structor(b);
}

static bool is_abstract(const char *name)
{
	return is_gnu_v3_mangled_ctor(name) == gnu_v3_unified_ctor ||
	       is_gnu_v3_mangled_dtor(name) == gnu_v3_unified_dtor;
}

void name__make_concrete(char *name)
{
	/* Any "C4" may be part of an identifier: only the demangler can tell which one counts. */
	for (char *digit = strchr(name, '4'); digit; digit = strchr(digit + 1, '4')) {
		if (digit == name || (digit[-1] != 'C' && digit[-1] != 'D'))
			continue;
		if (!is_abstract(name))
			return;
		*digit = '2';
		if (is_abstract(name) || !is_structor(name))
			*digit = '4';
	}
}
