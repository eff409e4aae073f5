// SPDX-License-Identifier: GPL-2.0
/* BOLT's text files. What the reader accepts must be written, read again and written the same. */
#include "util/convert/bolt/bolt-sum.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* The file that @text is written back as, or NULL. */
static char *rewrite(const char *text, size_t size)
{
	char *copy = strndup(text, size), *written = NULL;
	struct bolt_sum sum = {};
	struct error err;

	if (!bolt_sum__parse(&sum, "input", copy, &err)) {
		FILE *fp = open_memstream(&written, &size);

		bolt_sum__print(&sum, fp);
		fclose(fp);
	}
	bolt_sum__exit(&sum);
	free(copy);
	return written;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *once = rewrite((const char *)data, size), *twice;

	if (!once)
		return 0;
	twice = rewrite(once, strlen(once));
	if (!twice || strcmp(once, twice))
		abort();
	free(twice);
	free(once);
	return 0;
}
