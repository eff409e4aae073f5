// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/record/session/binaries.h"
#include "util/record/session/notes.h"

/* How many files to keep open in case they are replaced: the first that are mapped. */
#define MAX_HELD 64
#define MISC_BUILD_ID_SIZE (1 << 15)

struct mapped_binary {
	const char *path;
	struct build_id id;
	bool kernel;
	bool foreign; /* It lies under a task's own root, as in a container. */
	bool rescued;
	int fd; /* This holds the file open, or is -1. */
};

/* Open @path if it is the file that @map shows, and learn its id. */
static int open_mapped(const char *path, const struct perf_record_mmap2 *map, struct build_id *id)
{
	int fd = file__open_regular(path, NULL);
	struct build_id found;
	struct stat st;

	if (fd < 0)
		return -1;
	if (build_id__from_file(&found, fd) &&
	    (id->size ? build_id__matches(&found, id) : !fstat(fd, &st) && st.st_ino == map->ino)) {
		*id = found;
		return fd;
	}
	close(fd);
	return -1;
}

/* Returns 1 + the place in the list of the file that @map shows, or 0 if it has no id. */
static size_t binaries__learn(struct binaries *binaries, const struct perf_record_mmap2 *map)
{
	struct mapped_binary binary = {};
	struct hashmap_entry *seen;
	char other[PATH_MAX + 32];

	if (!(map->prot & PROT_EXEC) || map->filename[0] != '/' || map->filename[1] == '/')
		return 0;
	binary.path = strtab__intern(&binaries->paths, map->filename);
	/* ->ino overlays part of the build id, so it tells versions of a file apart either way. */
	seen = hashmap__find(&binaries->seen, (uintptr_t)binary.path, map->ino);
	if (seen)
		return seen->val;
	seen = hashmap__get(&binaries->seen, (uintptr_t)binary.path, map->ino);
	if (map->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		binary.id.size = min_t(u8, map->build_id_size, RECORDED_ID_SIZE);
		memcpy(binary.id.data, map->build_id, binary.id.size);
	}

	binary.fd = open_mapped(binary.path, map, &binary.id);
	if (binary.fd < 0) {
		snprintf(other, sizeof(other), "/proc/%u/root%s", map->pid, binary.path);
		binary.fd = open_mapped(other, map, &binary.id);
		binary.foreign = binary.fd >= 0;
	}
	/* The file may be gone already. */
	if (binary.fd < 0) {
		snprintf(other, sizeof(other), "/proc/%u/exe", map->pid);
		binary.fd = open_mapped(other, map, &binary.id);
	}
	if (binary.fd >= 0 && binaries->nr_held++ >= MAX_HELD) {
		close(binary.fd);
		binary.fd = -1;
	}
	if (binary.id.size) {
		vec__push(&binaries->list, binary);
		seen->val = binaries->list.nr;
	} else if (binary.fd >= 0) {
		close(binary.fd);
	}
	return seen->val;
}

void binaries__add_mapping(struct binaries *binaries, const struct perf_record_mmap2 *map)
{
	binaries__learn(binaries, map);
}

void binaries__identify(struct binaries *binaries, struct perf_record_mmap2 *map)
{
	size_t place = binaries__learn(binaries, map);
	const struct mapped_binary *binary;
	struct hashmap_entry *seen;

	if (!place)
		return;
	binary = &binaries->list.v[place - 1];
	/* A file that is not held open can lose its inode number to another build. */
	if (binary->fd < 0)
		return;
	map->maj = map->min = map->ino = map->ino_generation = 0;
	map->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	map->build_id_size = min_t(u8, binary->id.size, RECORDED_ID_SIZE);
	memcpy(map->build_id, binary->id.data, map->build_id_size);
	seen = hashmap__get(&binaries->seen, (uintptr_t)binary->path, map->ino);
	if (!seen->val)
		seen->val = place;
}

void binaries__add_kernel_id(struct binaries *binaries, const char *name, const struct build_id *id)
{
	if (id->size)
		vec__push(&binaries->list, { strtab__intern(&binaries->paths, name), *id,
					     .kernel = true, .fd = -1 });
}

void binaries__add_kernel(struct binaries *binaries, const char *name, const char *notes)
{
	struct build_id id;
	size_t size;
	char *data;

	if (file__read(notes, 1 << 20, &data, &size, NULL))
		return;
	if (build_id__from_notes(&id, data, size, 4))
		binaries__add_kernel_id(binaries, name, &id);
	free(data);
}

void binaries__write_ids(const struct binaries *binaries, FILE *fp)
{
	static const char zeros[64];

	vec__for_each(&binaries->list, binary) {
		size_t len = strlen(binary->path), pad = sizeof(zeros) - len % sizeof(zeros);
		struct perf_record_header_build_id record = {
			.header.misc = MISC_BUILD_ID_SIZE |
				       (binary->kernel ? PERF_RECORD_MISC_KERNEL :
							 PERF_RECORD_MISC_USER),
			.header.size = sizeof(record) + len + pad,
			.pid = -1, /* the host */
			.size = min_t(u8, binary->id.size, RECORDED_ID_SIZE),
		};

		memcpy(record.data, binary->id.data, record.size);
		fwrite(&record, sizeof(record), 1, fp);
		fwrite(binary->path, len, 1, fp);
		fwrite(zeros, pad, 1, fp);
	}
}

static int mapped_binary__cache(const struct mapped_binary *binary, struct error *err)
{
	char id[BUILD_ID_TEXT_SIZE], folder[PATH_MAX], path[2 * PATH_MAX];
	struct output out;
	off_t offset = 0;
	ssize_t done;
	int ret;

	build_id__text(&binary->id, id);
	snprintf(path, sizeof(path), "%s/.build-id/%.2s/%s/elf", build_id__cache_folder(folder), id,
		 id + 2);
	if (!access(path, R_OK))
		return 0;
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	ret = output__open(&out, path, err);
	if (ret)
		return ret;
	do
		done = sendfile(fileno(out.fp), binary->fd, &offset, 1 << 30);
	while (done > 0);
	if (!done)
		return output__commit(&out, err);
	ret = output__failed(path, error__last(), err);
	output__abort(&out);
	return ret;
}

void binaries__rescue(struct binaries *binaries, struct messages *messages)
{
	vec__for_each(&binaries->list, binary) {
		struct stat held, named;
		struct error err;

		if (binary->fd < 0 || binary->rescued || fstat(binary->fd, &held) ||
		    (!stat(binary->path, &named) && named.st_ino == held.st_ino))
			continue;
		binary->rescued = true;
		if (mapped_binary__cache(binary, &err))
			messages__warn(
				messages,
				"%s is not the build that ran, and no copy could be kept: %s",
				binary->path, err.msg);
		else if (!binary->foreign)
			messages__note(
				messages,
				"%s was replaced or removed during the run; the build that ran is kept in perf's build-id cache",
				binary->path);
	}
}

void binaries__exit(struct binaries *binaries)
{
	vec__for_each(&binaries->list, binary)
		if (binary->fd >= 0)
			close(binary->fd);
	vec__exit(&binaries->list);
	hashmap__exit(&binaries->seen);
	strtab__exit(&binaries->paths);
}
