// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <linux/string.h>
#include "builtin/compat/bootstrap.h"
#include "util/base/path.h"

#define RECORDING "perf.data"

static struct path earlier(const char *path, unsigned int number)
{
	return path__format("%s.earlier.%u", path, number);
}

/*
 * Every stage gets the flags of all stages, but only the one that uses the profiles gets PERF_DATA.
 * Its makes export both, though they keep them out of MAKEFLAGS.
 */
bool bootstrap__is_converting(void)
{
	return getenv("STAGEautofeedback_CFLAGS") && getenv("PERF_DATA");
}

static bool has_setting(const char **argv, const char *prefix)
{
	while (*argv && !strstarts(*argv, prefix))
		argv++;
	return *argv;
}

int bootstrap__keep_recording(const char **argv, struct error *err)
{
	unsigned int number = 1;

	if (!has_setting(argv, "TFLAGS=") || !has_setting(argv, "CFLAGS_FOR_TARGET=") ||
	    !path__exists(RECORDING))
		return 0;
	while (path__exists(earlier(RECORDING, number).str))
		number++;
	if (rename(RECORDING, earlier(RECORDING, number).str))
		return error__errno(err, "cannot keep the earlier " RECORDING ": %m");
	return 0;
}

void bootstrap__list_recordings(struct texts *paths, const char *path)
{
	texts__add(paths, "%s", path);
	for (unsigned int number = 1; path__exists(earlier(path, number).str); number++)
		texts__add(paths, "%s", earlier(path, number).str);
}
