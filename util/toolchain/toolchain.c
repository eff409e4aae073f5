// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/base/command.h"
#include "util/base/path.h"
#include "util/toolchain/toolchain.h"

#define VERSION_CHARACTERS "0123456789."

static const struct {
	const char *name, *key;
	const char *mark, *before_version; /* in the output of --version */
	bool counts_minor; /* The release is the version's second number. */
	const char *signature; /* It starts what the compiler puts in the section .comment. */
} compilers[] = {
	[COMPILER_UNKNOWN] = { "an unknown compiler", .key = "unknown" },
	[COMPILER_GCC] = { "GCC", "gcc", "Free Software Foundation", ") ", false, "GCC:" },
	[COMPILER_CLANG] = { "Clang", "clang", "clang version ", "clang version ", false,
			     "clang version" },
	[COMPILER_RUSTC] = { "rustc", "rustc", "rustc 1.", "rustc ", true, "rustc version" },
	[COMPILER_GO] = { "Go", "go", "link version go", "link version go", true, NULL },
};

const char *compiler__name(enum compiler compiler)
{
	return compilers[compiler].name;
}

struct toolchain toolchain__from_version(enum compiler compiler, const char *text)
{
	struct toolchain toolchain = { .compiler = compiler };
	size_t length = strspn(text, VERSION_CHARACTERS);
	const char *dot = memchr(text, '.', length);

	if (isdigit((unsigned char)*text) && length < sizeof(toolchain.version)) {
		memcpy(toolchain.version, text, length);
		toolchain.release =
			strtoul(compilers[compiler].counts_minor && dot ? dot + 1 : text, NULL, 10);
	}
	return toolchain;
}

bool toolchain__init(struct toolchain *toolchain, const char *key, const char *version)
{
	for (size_t i = COMPILER_UNKNOWN + 1; i < ARRAY_SIZE(compilers); i++) {
		*toolchain = toolchain__from_version(i, version);
		if (!strcmp(key, compilers[i].key) && *version &&
		    !strcmp(toolchain->version, version))
			return true;
	}
	*toolchain = (struct toolchain){};
	return false;
}

void toolchain__parse(struct toolchain *toolchain, const char *output)
{
	for (size_t i = COMPILER_UNKNOWN + 1; i < ARRAY_SIZE(compilers); i++) {
		const char *at = strstr(output, compilers[i].mark) ? output : NULL;

		while (at && (at = strstr(at, compilers[i].before_version))) {
			at += strlen(compilers[i].before_version);
			*toolchain = toolchain__from_version(i, at);
			if (*toolchain->version)
				return;
		}
	}
	*toolchain = (struct toolchain){};
}

struct toolchain toolchain__from_signature(const char *comment)
{
	for (size_t i = COMPILER_UNKNOWN + 1; i < ARRAY_SIZE(compilers); i++) {
		const char *at = compilers[i].signature ? strstr(comment, compilers[i].signature) :
							  NULL;

		/* The version is the first word after it that starts with a digit, outside of parentheses. */
		for (int depth = 0; at && *at; at++) {
			depth += (*at == '(') - (*at == ')');
			if (!depth && *at == ' ' && isdigit((unsigned char)at[1]))
				return toolchain__from_version(i, at + 1);
		}
	}
	return (struct toolchain){};
}

void toolchain__identify(struct toolchain *toolchain, const char *program, const char *cache)
{
	struct stat st = {};
	struct path answer;
	char *output;

	stat(program, &st);
	answer = path__format("%s/version-%lx-%lx", cache, (long)st.st_dev, (long)st.st_ino);
	if (!path__exists(answer.str))
		command__ask(WORDS(program, "--version"), answer.str);
	output = file__read_text("%s", answer.str);
	toolchain__parse(toolchain, output ?: "");
	free(output);
}

const char *toolchain__key(const struct toolchain *toolchain)
{
	return compilers[toolchain->compiler].key;
}
