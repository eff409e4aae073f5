// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <unistd.h>
#include "util/optimize/intercept/archive.h"
#include "util/optimize/race/mirror.h"

/* Another user may pass through the mirror's folders, but not list them. */
#define FOLDER_MODE 0711

static struct path mirror__path(const struct mirror *mirror, const char *path)
{
	return path__format("%s%s", mirror->folder.str, path);
}

/* Data that is the same in both builds may be large, and can be read from the tree. */
static void mirror__add_paths(struct mirror *mirror, const struct snapshot *own,
			      const struct snapshot *other)
{
	for (size_t i = 0; i < own->paths.nr; i++) {
		int twin = snapshot__find(other, own->paths.v[i]);
		bool is_code = is_program(snapshot__copy(own, i).str);

		if (is_code || twin < 0 || own->digests.v[i] != other->digests.v[twin])
			texts__add_once(&mirror->paths, "%s", own->paths.v[i]);
		mirror->has_libraries |= is_code && is_library(snapshot__copy(own, i).str);
	}
}

static void mirror__link_entries(const struct mirror *mirror, const char *folder)
{
	DIR *listing = opendir(folder);
	struct dirent *entry;

	while (listing && (entry = readdir(listing))) {
		struct path original = path__format("%s/%s", folder[1] ? folder : "",
						    entry->d_name);

		/* It fails for the folders that the mirror has already. */
		if (symlink(original.str, mirror__path(mirror, original.str).str))
			continue;
	}
	if (listing)
		closedir(listing);
}

static int shortest_first(const void *a, const void *b)
{
	return compare(strlen(*(char *const *)a), strlen(*(char *const *)b));
}

int mirror__init(struct mirror *mirror, const char *home, const struct snapshot *a,
		 const struct snapshot *b, struct error *err)
{
	struct texts folders = {};
	int ret = 0;

	*mirror = (struct mirror){ .folder = path__format("%s", home) };
	mirror__add_paths(mirror, a, b);
	mirror__add_paths(mirror, b, a);
	vec__for_each(&mirror->paths, path)
		for (struct path folder = path__format("%s", *path); path__go_up(&folder);)
			texts__add_once(&folders, "%s", folder.str);
	/* All folders come before any link, so that no copy is written through a link. */
	vec__sort(&folders, shortest_first);
	vec__for_each(&folders, folder) {
		struct path path = mirror__path(mirror, *folder);

		if (!ret && (mkdir(path.str, FOLDER_MODE) || chmod(path.str, FOLDER_MODE)))
			ret = error__errno(err, "cannot make %s: %m; set TMPDIR to another folder",
					   path.str);
	}
	for (size_t i = 0; !ret && i < folders.nr; i++)
		mirror__link_entries(mirror, folders.v[i]);
	texts__exit(&folders);
	return ret;
}

static bool is_open_to_all(const char *path)
{
	struct stat st;

	for (struct path folder = path__format("%s", path); path__go_up(&folder);)
		if (stat(folder.str, &st) || !(st.st_mode & S_IXOTH))
			return false;
	return true;
}

static int mirror__copy(const char *from, const char *original, const char *to, struct error *err)
{
	int ret = path__clone(from, to, err);
	struct stat st;

	if (!ret && !is_open_to_all(original) && (stat(to, &st) || chmod(to, st.st_mode & S_IRWXU)))
		return error__errno(err, "%s: %m", to);
	return ret;
}

int mirror__fill(struct mirror *mirror, const struct snapshot *snapshot, struct error *err)
{
	int ret = 0;

	texts__exit(&mirror->filled);
	vec__for_each(&mirror->paths, path) {
		struct path copy = mirror__path(mirror, *path);
		int index = snapshot__find(snapshot, *path);

		unlink(copy.str);
		if (index < 0) {
			ret = symlink(*path, copy.str) ? error__errno(err, "%s: %m", copy.str) : 0;
		} else {
			ret = mirror__copy(snapshot__copy(snapshot, index).str, *path, copy.str,
					   err);
			texts__add(&mirror->filled, "%s", *path);
		}
		if (ret)
			break;
	}
	return ret;
}

void mirror__exit(struct mirror *mirror)
{
	if (*mirror->folder.str)
		path__remove_folder(mirror->folder.str);
	texts__exit(&mirror->paths);
	texts__exit(&mirror->filled);
}
