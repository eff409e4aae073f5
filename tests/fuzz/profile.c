// SPDX-License-Identifier: GPL-2.0
/* The gcov and LLVM readers. What they accept must be written, read again and written the same. */
#include "util/profile/format.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* The file that @data is written back as, or NULL; replaces *@size. */
static char *rewrite(const void *data, size_t *size, bool must_read)
{
	struct profile profile = {};
	enum profile_format format;
	struct error err;
	char *written;
	FILE *fp;
	int ret;

	if (profile__parse(&profile, "input", data, *size, &format, &err)) {
		if (must_read)
			abort();
		return NULL;
	}
	fp = open_memstream(&written, size);
	ret = profile__print(&profile, fp, format, &err);
	fclose(fp);
	profile__exit(&profile);
	if (!ret)
		return written;
	free(written);
	return NULL;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *once = rewrite(data, &size, false), *twice;
	size_t size_once = size;

	if (!once)
		return 0;
	twice = rewrite(once, &size, true);
	if (!twice || size != size_once || memcmp(once, twice, size))
		abort();
	free(twice);
	free(once);
	return 0;
}
