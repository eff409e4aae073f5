// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/strbuf.h"
#include "util/base/words.h"
#include "util/toolchain/dependency-file.h"

#define MAX_BYTES (256 << 20)

/* Remove each word @name from @text: a prerequisite, or the target of an empty rule with its colon. */
static void remove_word(char *text, const char *name)
{
	size_t length = strlen(name);

	for (char *at = text; (at = strstr(at, name));) {
		char *end = at + length + (at[length] == ':');

		if ((at == text || strchr(" \t\n", at[-1])) && strchr(" \t\n", *end))
			memmove(at, end, strlen(end) + 1);
		else
			at++;
	}
}

static int rewrite_file(const char *path, const struct texts *names, const char *prefix,
			struct error *err)
{
	struct stat st;
	size_t size;
	char *text;
	int ret;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return 0;
	ret = file__read(path, MAX_BYTES, &text, &size, err);
	if (ret)
		return ret;
	vec__for_each(names, name) {
		struct strbuf escaped = {};

		/* Some tools escape a name as make wants it, and GNU ld does not. */
		for (const char *c = *name; *c; c++)
			strbuf__addf(&escaped, "%s%c", *c == ' ' ? "\\" : "", *c);
		remove_word(text, strbuf__str(&escaped));
		remove_word(text, *name);
		strbuf__exit(&escaped);
	}
	for (char *at = text; prefix && (at = strstr(at, prefix));)
		memmove(at, at + strlen(prefix), strlen(at + strlen(prefix)) + 1);
	ret = output__write_text(path, text, err);
	if (!ret)
		utimensat(AT_FDCWD, path, (struct timespec[]){ st.st_atim, st.st_mtim }, 0);
	free(text);
	return ret;
}

int dependency_file__remove(const char *path, const struct texts *names, struct error *err)
{
	return rewrite_file(path, names, NULL, err);
}

int dependency_file__undo_lto(const char *path, const char *prefix, struct error *err)
{
	struct texts temporary = {};
	char *text = NULL;
	size_t size;
	int ret;

	file__read(path, MAX_BYTES, &text, &size, NULL);
	for (char *rest = text; rest;) {
		const char *word = strsep(&rest, " \t\n");

		if (word__matches(word, WORDS("*.ltrans*.o", "*.debug.temp.o", "*/lto-llvm-*.o")))
			texts__add(&temporary, "%s", word);
	}
	ret = rewrite_file(path, &temporary, prefix, err);
	texts__exit(&temporary);
	free(text);
	return ret;
}
