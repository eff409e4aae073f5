// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <linux/string.h>
#include "builtin/compat/bootstrap.h"
#include "util/base/debug.h"
#include "util/base/path.h"
#include "util/symbol/build-id.h"

#define RECORDING "perf.data"
#define EARLIER ".earlier."

static struct path earlier(unsigned int number)
{
	return path__format(RECORDING EARLIER "%u", number);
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
	while (path__exists(earlier(number).str))
		number++;
	if (rename(RECORDING, earlier(number).str))
		return error__errno(err, "cannot keep the earlier " RECORDING ": %m");
	return 0;
}

/* The compilers that GCC builds have no build id by default, so only dates show a new link. */
static bool may_be_of_older_build(const char *recording, const char *binary)
{
	struct stat recorded, linked;
	struct build_id id;

	return !stat(recording, &recorded) && !stat(binary, &linked) &&
	       linked.st_mtime > recorded.st_mtime && !build_id__read(&id, binary);
}

void bootstrap__list_recordings(struct texts *paths, const char *path, const char *binary)
{
	glob_t found = {};

	texts__add(paths, "%s", path);
	glob(path__format("%s" EARLIER "*", path).str, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (may_be_of_older_build(found.gl_pathv[i], binary))
			pr_warning("%s is left out, as %s has been linked since", found.gl_pathv[i],
				   binary);
		else
			texts__add(paths, "%s", found.gl_pathv[i]);
	}
	globfree(&found);
}
