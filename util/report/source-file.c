// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include "util/base/file.h"
#include "util/report/source-file.h"

#define MAX_SOURCE_SIZE (256 << 20)

/* The path comes from a binary, so it may name a pipe or a device. */
static bool source_file__read(struct source_file *source, const char *path)
{
	struct stat st;
	size_t size;

	if (stat(path, &st) || !S_ISREG(st.st_mode) || !st.st_size ||
	    file__read(path, MAX_SOURCE_SIZE, &source->data, &size, NULL))
		return false;
	source->modified = st.st_mtime;
	return true;
}

static bool source_file__read_under(struct source_file *source, const char *dir, const char *path)
{
	char moved[PATH_MAX];

	for (const char *tail = path; tail; tail = strchr(tail + 1, '/'))
		if (snprintf(moved, sizeof(moved), "%s/%s", dir, tail) < PATH_MAX &&
		    source_file__read(source, moved))
			return true;
	return false;
}

static void source_file__split(struct source_file *source)
{
	for (char *next = source->data; next && *next;) {
		char *line = strsep(&next, "\n");

		line[strcspn(line, "\r")] = '\0';
		vec__push(&source->lines, line);
	}
}

const struct source_file *source_files__get(struct source_files *sources, const char *path)
{
	const char *known = strtab__intern(&sources->paths, path);
	struct source_file *source;

	if (strtab__id(known) < sources->files.nr)
		return sources->files.v[strtab__id(known)];
	source = xcalloc(1, sizeof(*source));
	vec__push(&sources->files, source);
	if (!sources->dir || !*path || !source_file__read_under(source, sources->dir, path))
		source_file__read(source, path);
	source_file__split(source);
	return source;
}

void source_files__exit(struct source_files *sources)
{
	vec__for_each(&sources->files, source) {
		if (!*source)
			continue;
		free((*source)->data);
		vec__exit(&(*source)->lines);
		free(*source);
	}
	vec__exit(&sources->files);
	strtab__exit(&sources->paths);
}
