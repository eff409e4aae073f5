// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/strbuf.h"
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

int dependency_file__remove(const char *path, const struct texts *names, struct error *err)
{
	struct output out;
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
	ret = output__open(&out, path, err);
	if (!ret) {
		fputs(text, out.fp);
		ret = output__commit(&out, err);
	}
	if (!ret)
		utimensat(AT_FDCWD, path, (struct timespec[]){ st.st_atim, st.st_mtim }, 0);
	free(text);
	return ret;
}
