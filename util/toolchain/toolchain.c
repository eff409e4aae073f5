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
	const char *key;
	const char *mark; /* in the output of --version */
	const char *before_version;
	bool counts_minor; /* The release is the second number. */
} compilers[] = {
	[COMPILER_UNKNOWN] = { .key = "unknown" },
	[COMPILER_GCC] = { "gcc", "Free Software Foundation", ") ", false },
	[COMPILER_CLANG] = { "clang", "clang version ", "clang version ", false },
	[COMPILER_RUSTC] = { "rustc", "rustc 1.", "rustc ", true },
	[COMPILER_GO] = { "go", "link version go", "link version go", true },
};

bool toolchain__init(struct toolchain *toolchain, const char *key, const char *version)
{
	*toolchain = (struct toolchain){};
	if (!isdigit((unsigned char)*version) || version[strspn(version, VERSION_CHARACTERS)] ||
	    strlen(version) >= sizeof(toolchain->version))
		return false;
	for (size_t i = COMPILER_UNKNOWN + 1; i < ARRAY_SIZE(compilers); i++) {
		const char *dot = strchr(version, '.');

		if (strcmp(key, compilers[i].key))
			continue;
		toolchain->compiler = i;
		toolchain->release = strtoul(compilers[i].counts_minor && dot ? dot + 1 : version,
					     NULL, 10);
		memcpy(toolchain->version, version, strlen(version));
	}
	return toolchain->compiler != COMPILER_UNKNOWN;
}

void toolchain__parse(struct toolchain *toolchain, const char *output)
{
	*toolchain = (struct toolchain){};
	for (size_t i = COMPILER_UNKNOWN + 1; i < ARRAY_SIZE(compilers); i++) {
		const char *at = strstr(output, compilers[i].mark) ? output : NULL;

		while (at && (at = strstr(at, compilers[i].before_version))) {
			at += strlen(compilers[i].before_version);
			if (toolchain__init(toolchain, compilers[i].key,
					    path__format("%.*s",
							 (int)strspn(at, VERSION_CHARACTERS), at)
						    .str))
				return;
		}
	}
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
