// SPDX-License-Identifier: GPL-2.0
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <linux/string.h>
#include "util/perfdata/header.h"

static void paths__push(struct datafile_paths *paths, const char *path)
{
	texts__add(&paths->list, "%s", path);
}

/* A file that cannot be read is an error: leaving it out would change the profile unseen. */
static int paths__consider(struct datafile_paths *paths, const FTSENT *entry, struct error *err)
{
	struct input in = {};
	int ret = input__open(&in, entry->fts_path, err) ?: input__fill(&in, sizeof(u64), err);

	if (!ret && header__has_magic(input__data(&in), input__left(&in))) {
		paths->bytes += in.size;
		paths__push(paths, entry->fts_path);
	} else if (strstarts(entry->fts_name, "data.")) {
		/* One thread's part of a recording, which its "data" file brings in. */
		paths->bytes += in.size;
	}
	input__close(&in);
	return ret;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int paths__add_folder(struct datafile_paths *paths, const char *path, struct error *err)
{
	char *roots[] = { (char *)path, NULL };
	FTS *walk = fts_open(roots, FTS_LOGICAL, by_name);
	size_t before = paths->list.nr;
	FTSENT *entry;
	int ret = 0;

	if (!walk)
		return error__errno(err, "cannot read %s: %m", path);
	while (!ret && (entry = fts_read(walk))) {
		if (entry->fts_info == FTS_F)
			ret = paths__consider(paths, entry, err);
		else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			ret = error__set(err, entry->fts_errno ? -entry->fts_errno : -EIO,
					 "cannot read %s: %m", entry->fts_path);
		if (ret && paths->skipped) {
			texts__add(paths->skipped, "%s", err->msg);
			ret = 0;
		}
	}
	fts_close(walk);
	if (!ret && paths->list.nr == before)
		return error__set(
			err, -ENOENT,
			"there is no perf.data recording in the folder %s; make one with 'perf autofdo record'",
			path);
	return ret;
}

int datafile_paths__add(struct datafile_paths *paths, const char *path, struct error *err)
{
	struct stat st;

	if (strcmp(path, "-") && !stat(path, &st)) {
		if (S_ISDIR(st.st_mode))
			return paths__add_folder(paths, path, err);
		paths->bytes += st.st_size;
	}
	paths__push(paths, path);
	return 0;
}

void datafile_paths__exit(struct datafile_paths *paths)
{
	texts__exit(&paths->list);
}
