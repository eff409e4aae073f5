// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include "util/optimize/race/snapshot.h"
#include "util/symbol/elf-file.h"

static struct path snapshot__copy_of(const struct snapshot *snapshot, char *const *path)
{
	return path__format("%s/%td", snapshot->folder.str, path - snapshot->paths.v);
}

int snapshot__take(struct snapshot *snapshot, const struct build *build, struct error *err)
{
	int ret;

	snapshot->folder = path__format("%s/snapshot", build->work.str);
	ret = path__make_folder(snapshot->folder.str, err);
	vec__for_each(&build->written, file)
		if (!ret && file->is_program && texts__add(&snapshot->paths, "%s", file->path))
			ret = error__nomem(err);
	vec__for_each(&snapshot->paths, path)
		ret = ret ?: path__copy(*path, snapshot__copy_of(snapshot, path).str, err);
	return ret;
}

int snapshot__install(const struct snapshot *snapshot, struct error *err)
{
	int ret = 0;

	/* A later build may have removed a folder of its own checks. */
	vec__for_each(&snapshot->paths, path) {
		ret = path__copy(snapshot__copy_of(snapshot, path).str, *path, err);
		if (ret && ret != -ENOENT)
			return ret;
	}
	return 0;
}

int snapshot__install_fresh(struct snapshot *snapshot, struct error *err)
{
	int ret = snapshot__install(snapshot, err);
	struct timespec now;
	struct stat st;

	/* The clock that dates files, so that none lies in the future. */
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	vec__for_each(&snapshot->paths, path)
		if (!utimensat(AT_FDCWD, *path, (struct timespec[]){ now, now }, 0) &&
		    !stat(*path, &st))
			snapshot->installed = st.st_mtim;
	return ret;
}

const char *snapshot__find_replaced(const struct snapshot *snapshot)
{
	struct stat st;

	vec__for_each(&snapshot->paths, path)
		if (!stat(*path, &st) &&
		    (compare(st.st_mtim.tv_sec, snapshot->installed.tv_sec) ?:
			     compare(st.st_mtim.tv_nsec, snapshot->installed.tv_nsec)) > 0)
			return *path;
	return NULL;
}

static bool snapshot__has_copy(const struct snapshot *snapshot, const char *path, u32 checksum)
{
	u32 own;

	vec__for_each(&snapshot->paths, each)
		if (!strcmp(*each, path))
			return !path__checksum(snapshot__copy_of(snapshot, each).str, false, &own,
					       NULL) &&
			       own == checksum;
	return false;
}

bool snapshot__equals(const struct snapshot *a, const struct snapshot *b)
{
	u32 checksum;

	vec__for_each(&a->paths, path)
		if (path__checksum(snapshot__copy_of(a, path).str, false, &checksum, NULL) ||
		    !snapshot__has_copy(b, *path, checksum))
			return false;
	return a->paths.nr == b->paths.nr;
}

u64 snapshot__code_size(const struct snapshot *snapshot, const struct texts *paths)
{
	struct elf_file *file;
	GElf_Shdr section;
	u64 size = 0;

	vec__for_each(&snapshot->paths, path) {
		if (!texts__has(paths, *path) ||
		    elf_file__open(snapshot__copy_of(snapshot, path).str, &file, NULL))
			continue;
		elf__for_each_section(file->elf, scn, &section)
			size += section.sh_flags & SHF_EXECINSTR ? section.sh_size : 0;
		elf_file__close(file);
	}
	return size;
}

void snapshot__exit(struct snapshot *snapshot)
{
	if (*snapshot->folder.str)
		path__remove_folder(snapshot->folder.str);
	texts__exit(&snapshot->paths);
	*snapshot = (struct snapshot){};
}
