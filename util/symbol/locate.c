// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include "util/base/debug.h"
#include "util/symbol/locate.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* Candidates are tried in turn until one fits; further tries then do nothing. */
struct search {
	const char *root; /* "" without --symfs */
	const struct build_id *id; /* Unless this is NULL, the file must have this build id. */
	const u32 *crc; /* Unless this is NULL, the file must have this CRC. */
	bool dwarf; /* It must have debug information. */
	bool code; /* It must have the code, which a separate debug file lacks. */
	struct elf_file *found;
	/* This is the build id of the last candidate that had the wrong one. */
	struct build_id other;
	bool saw_other;
};

static struct search search__for(const char *symfs, const struct build_id *id)
{
	return (struct search){ .root = symfs ?: "", .id = id && id->size ? id : NULL };
}

static bool search__fits(struct search *search, const struct elf_file *file)
{
	size_t size;
	const char *bytes = elf_rawfile(file->elf, &size);

	if (search->id && !build_id__matches(&file->id, search->id)) {
		search->other = file->id;
		search->saw_other = true;
		return false;
	}
	if ((search->dwarf && !elf_file__has_dwarf(file)) ||
	    (search->code && !elf_file__has_code(file)))
		return false;
	return !search->crc || crc32_z(0, (const Bytef *)bytes, size) == *search->crc;
}

static __printf(2, 3) void search__try(struct search *search, const char *fmt, ...)
{
	struct elf_file *file;
	char path[PATH_MAX];
	va_list args;
	int len;

	if (search->found)
		return;
	va_start(args, fmt);
	len = vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	if (len >= (int)sizeof(path) || elf_file__open(path, &file, NULL))
		return;
	if (search__fits(search, file)) {
		search->found = file;
		return;
	}
	pr_debug("%s is from another build, or is stripped", path);
	elf_file__close(file);
}

/* Look in the folder that holds @neighbour, once links are followed. */
static void search__try_beside(struct search *search, const char *neighbour, const char *prefix,
			       const char *name)
{
	char *real = realpath(neighbour, NULL);

	if (real)
		search__try(search, "%.*s%s%s", (int)(basename(real) - real), real, prefix, name);
	free(real);
}

/* Try @root@folder/.build-id/xx/yyyy@suffix. */
static void search__try_by_id(struct search *search, const char *root, const char *folder,
			      const char *suffix)
{
	char hex[BUILD_ID_TEXT_SIZE];

	if (!search->id || !folder)
		return;
	build_id__text(search->id, hex);
	/* Older recordings pad a short id with zeros, which file names lack. */
	for (size_t len = strlen(hex); len > 2; len -= 8) {
		hex[len] = '\0';
		search__try(search, "%s%s/.build-id/%.2s/%s%s", root, folder, hex, hex + 2, suffix);
		if (len <= 8 || strcmp(hex + len - 8, "00000000"))
			break;
	}
}

/* @entry is "/elf" or "/debug" in perf's cache; @suffix is "" or ".debug" among installed files. */
static void search__try_stores(struct search *search, const char *entry, const char *suffix)
{
	char cache[PATH_MAX];

	build_id__cache_folder(cache);
	search__try_by_id(search, search->root, DEBUG_ROOT, suffix);
	if (*search->root)
		search__try_by_id(search, "", DEBUG_ROOT, suffix);
	search__try_by_id(search, "", cache, entry);
}

static void search__try_symbols(struct search *search, const char *symbols)
{
	search__try_by_id(search, "", symbols, ".debug");
}

/* libdebuginfod brings in libcurl, so it is loaded only for those who have set it up. */
char *locate__fetch(const struct build_id *id, bool debug_file)
{
	int (*find)(void *client, const unsigned char *id, int size, char **path);
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_NODELETE);
	void *client, *(*begin)(void);
	void (*end)(void *client);
	char *path = NULL;
	int fd = -1;

	if (!library) {
		pr_debug("DEBUGINFOD_URLS is set, but libdebuginfod is not installed");
		return NULL;
	}
	begin = dlsym(library, "debuginfod_begin");
	find = dlsym(library,
		     debug_file ? "debuginfod_find_debuginfo" : "debuginfod_find_executable");
	end = dlsym(library, "debuginfod_end");
	client = begin && find && end ? begin() : NULL;
	if (client) {
		fd = find(client, id->data, id->size, &path);
		end(client);
	}
	dlclose(library);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

static char *(*fetcher)(const struct build_id *id, bool debug_file) = locate__fetch;

void locate__delegate(char *(*fetch)(const struct build_id *id, bool debug_file))
{
	fetcher = fetch;
}

static void search__try_debuginfod(struct search *search, bool debug_file)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	char *path;

	if (search->found || !search->id || !urls || !*urls)
		return;
	path = fetcher(search->id, debug_file);
	if (path)
		search__try(search, "%s", path);
	free(path);
}

static void search__try_debug_stores(struct search *search)
{
	search__try_stores(search, "/debug", ".debug");
	search__try_stores(search, "/elf", "");
	search__try_debuginfod(search, true);
}

int locate__not_in_symbols(const char *path, const struct build_id *id, const char *symbols,
			   struct error *err)
{
	char hex[BUILD_ID_TEXT_SIZE];

	if (!id || !id->size)
		return error__set(
			err, -ENOENT,
			"%s has no build id to find it by in %s; ship what 'perf autofdo build --symbols' makes, or give the unstripped file with --binary",
			path, symbols);
	return error__set(
		err, -ENOENT,
		"%s has no debug information for %s (build id %s); give --symbols the folder that was written when this release was built",
		symbols, path, build_id__text(id, hex));
}

int locate__check_symbols(const char *symbols, struct error *err)
{
	struct stat st;

	if (!symbols)
		return 0;
	if (stat(symbols, &st))
		return error__errno(err, "--symbols %s: %m", symbols);
	if (!S_ISDIR(st.st_mode))
		return error__set(err, -ENOTDIR,
				  "--symbols %s is not a folder; name a single file with --binary",
				  symbols);
	return 0;
}

struct elf_file *locate__in_symbols(const char *symbols, const struct build_id *id)
{
	struct search search = search__for(NULL, id);

	search__try_symbols(&search, symbols);
	return search.found;
}

void locate__list_symbols(const char *symbols, struct texts *paths)
{
	for (unsigned int first_byte = 0; first_byte <= UINT8_MAX; first_byte++) {
		char *folder = xasprintf("%s/.build-id/%02x", symbols, first_byte);
		DIR *dir = opendir(folder);

		for (struct dirent *entry; dir && (entry = readdir(dir));)
			if (!fnmatch("*.debug", entry->d_name, FNM_PERIOD))
				texts__add(paths, "%s/%s", folder, entry->d_name);
		if (dir)
			closedir(dir);
		free(folder);
	}
}

int locate__binary(const struct binary_query *query, struct elf_file **out, struct error *err)
{
	struct search search = search__for(query->symfs, query->id);
	char want[BUILD_ID_TEXT_SIZE], have[BUILD_ID_TEXT_SIZE];
	const char *path = query->path;
	struct build_id other = {};
	bool rebuilt = false;

	if (path) {
		search__try(&search, "%s%s%s", search.root, *search.root && *path != '/' ? "/" : "",
			    path);
		rebuilt = search.saw_other;
		other = search.other;
		if (*search.root)
			search__try(&search, "%s/%s", search.root, basename(path));
		if (*search.root && search.id)
			search__try(&search, "%s", path);
		search__try(&search, "%s", basename(path));
	}
	search.code = true;
	search__try_symbols(&search, query->symbols);
	search.code = false;
	search__try_stores(&search, "/elf", "");
	search__try_debuginfod(&search, false);
	/* A debug file has no code to check ranges against, but is enough for a profile. */
	search__try_symbols(&search, query->symbols);
	search__try_debug_stores(&search);
	*out = search.found;
	if (search.found)
		return 0;
	if (query->symbols)
		return locate__not_in_symbols(path ?: "the binary", query->id, query->symbols, err);
	if (rebuilt)
		return error__set(
			err, -ESTALE,
			"%s has been rebuilt since the recording (build id %s, recorded %s); record again, or give the recorded build with --binary",
			path, other.size ? build_id__text(&other, have) : "none",
			build_id__text(search.id, want));
	return error__set(
		err, -ENOENT,
		"cannot find %s%s%s%s; give the file with --binary, its folder of symbols with --symbols, or the root of its file system with --symfs",
		path ?: "the binary", search.id ? " (build id " : "",
		search.id ? build_id__text(search.id, want) : "", search.id ? ")" : "");
}

struct elf_file *locate__debug_file(const struct binary *binary)
{
	struct search search = search__for(binary->symfs, &binary->id);
	const char *origin = binary->origin, *link;
	int folder = basename(origin) - origin;
	GElf_Word crc;

	search.dwarf = true;
	search__try_symbols(&search, binary->symbols_dir);
	if (search.found || elf_file__has_dwarf(binary->file))
		return search.found;
	link = dwelf_elf_gnu_debuglink(binary->file->elf, &crc);
	if (link) {
		search.crc = search.id ? NULL : &crc;
		search__try_beside(&search, binary->path, "", link);
		search__try_beside(&search, binary->path, ".debug/", link);
		search__try(&search, "%s" DEBUG_ROOT "/%.*s%s", search.root, folder, origin, link);
	}
	if (search.id) {
		search__try(&search, "%s.debug", binary->path);
		search__try(&search, "%s" DEBUG_ROOT "/%s.debug", search.root, origin);
		search__try(&search, "%s" DEBUG_ROOT "/%s", search.root, origin);
		search__try_debug_stores(&search);
	}
	return search.found;
}

struct elf_file *locate__shared_dwarf(const struct binary *binary, const struct elf_file *debug,
				      const char *name, const struct build_id *id)
{
	struct search search = search__for(binary->symfs, id);

	if (*name == '/') {
		search__try(&search, "%s%s", search.root, name);
		search__try(&search, "%s", name);
	}
	search__try_beside(&search, debug->path, "", name);
	search__try_beside(&search, debug->path, "", basename(name));
	search__try_symbols(&search, binary->symbols_dir);
	search__try_debug_stores(&search);
	return search.found;
}

struct elf_file *locate__split_dwarf(const struct binary *binary, const char *folder,
				     const char *name)
{
	struct search search = search__for(binary->symfs, NULL);

	if (!name) {
		search__try(&search, "%s.dwp", binary->path);
		search__try(&search, "%s%s.dwp", search.root, binary->origin);
		search__try(&search, "%s" DEBUG_ROOT "/%s.dwp", search.root, binary->origin);
		if (binary->debug_file)
			search__try(&search, "%s.dwp", binary->debug_file->path);
		return search.found;
	}
	if (!folder || *name == '/')
		folder = *name == '/' ? "" : ".";
	search__try(&search, "%s%s/%s", search.root, folder, name);
	search__try(&search, "%s/%s", folder, name);
	search__try_beside(&search, binary->path, "", name);
	search__try_beside(&search, binary->path, "", basename(name));
	return search.found;
}
