// SPDX-License-Identifier: GPL-2.0
#include <ar.h>
#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <linux/time64.h>
#include "util/base/words.h"
#include "util/base/path.h"
#include "util/optimize/intercept/tree.h"

#define BITCODE_MAGIC "BC\xc0\xde"
#define SET_ASIDE ".autofdo-old"

/* Ninja takes a date of 0 for a missing file. */
static const struct timespec long_ago = { .tv_sec = 1 };

int tree__watch(struct tree *tree, const char *path)
{
	vec__for_each(&tree->roots, root)
		if (path__below(path, *root))
			return 0;
	return texts__add_once(&tree->roots, "%s", path);
}

enum file_kind {
	KIND_OTHER,
	KIND_OBJECT, /* or an archive */
	KIND_PROGRAM,
};

/* Makefiles give objects any suffix, as bzip2's .sho. Names only spare us opening most files. */
static enum file_kind file_kind(const char *path, mode_t mode)
{
	const char *name = basename(path);
	Elf32_Ehdr header;
	bool is_read;
	int fd;

	/* Libtool's .lo is a text that stands for an object. */
	if (word__matches(name, WORDS("*.[oa]", "*.lo", "*.rlib", "*.[gp]ch")))
		return KIND_OBJECT;
	if (word__matches(name, WORDS("*.[cdhS]", "*.cc", "*.[ch]pp", "*.rs", "*.go", "*.py",
				      "*.js", "*.txt", "*.md")))
		return KIND_OTHER;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return KIND_OTHER;
	is_read = read(fd, &header, sizeof(header)) == sizeof(header);
	close(fd);
	if (!is_read)
		return KIND_OTHER;
	if (!memcmp(&header, BITCODE_MAGIC, strlen(BITCODE_MAGIC)) ||
	    !memcmp(&header, ARMAG, SARMAG))
		return word__matches(name, WORDS("*.deb", "*.[du]deb")) ? KIND_OTHER : KIND_OBJECT;
	if (memcmp(&header, ELFMAG, SELFMAG))
		return KIND_OTHER;
	if (header.e_type == ET_REL)
		return KIND_OBJECT;
	return mode & S_IXUSR || strstr(name, ".so") ? KIND_PROGRAM : KIND_OTHER;
}

static int scan(const struct tree *tree, struct tree_files *files, const char *path,
		bool is_cargos);

static int scan_folder(const struct tree *tree, struct tree_files *files, const char *path,
		       bool is_cargos)
{
	DIR *folder = opendir(path);
	struct dirent *entry;
	int ret = 0;

	if (!folder)
		return 0;
	is_cargos |= !faccessat(dirfd(folder), ".fingerprint", F_OK, 0);
	while (!ret && (entry = readdir(folder))) {
		char *inner;

		if (word__matches(entry->d_name, WORDS(".", "..", ".git", ("*" SET_ASIDE))) ||
		    (is_cargos && !strcmp(entry->d_name, "incremental")))
			continue;
		if (asprintf(&inner, "%s/%s", path, entry->d_name) < 0) {
			ret = -ENOMEM;
			break;
		}
		ret = scan(tree, files, inner, is_cargos);
		free(inner);
	}
	closedir(folder);
	return ret;
}

static int scan(const struct tree *tree, struct tree_files *files, const char *path, bool is_cargos)
{
	struct tree_file file = { .is_cargos = is_cargos };
	enum file_kind kind;
	struct stat st;

	if (lstat(path, &st) || !strcmp(path, tree->scratch.str))
		return 0;
	if (S_ISDIR(st.st_mode))
		return scan_folder(tree, files, path, is_cargos);
	if (!S_ISREG(st.st_mode))
		return 0;
	kind = file_kind(path, st.st_mode);
	if (kind == KIND_OTHER)
		return 0;
	file.is_program = kind == KIND_PROGRAM;
	if (vec__reserve(files, 1))
		return -ENOMEM;
	file.mtime = st.st_mtim;
	file.path = strdup(path);
	return file.path ? vec__push(files, file) : -ENOMEM;
}

static int tree__scan(const struct tree *tree, struct tree_files *files)
{
	int ret = 0;

	vec__for_each(&tree->roots, root)
		ret = ret ?: scan(tree, files, *root, false);
	return ret;
}

static u64 nanoseconds(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

struct hashmap_entry tree_file__key(const struct tree_file *file)
{
	return (struct hashmap_entry){ .a = crc32(0, (const u8 *)file->path, strlen(file->path)),
				       .b = nanoseconds(file->mtime) };
}

static int set_date(const char *path, struct timespec date)
{
	return utimensat(AT_FDCWD, path, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, date }, 0);
}

/* Leave in @files only those that @keys lacks, and add all of them to @all. */
static int keep_unknown(struct tree_files *files, const struct hashmap *keys, struct hashmap *all)
{
	size_t nr = 0;
	int ret = 0;

	vec__for_each(files, file) {
		struct hashmap_entry key = tree_file__key(file);

		if (hashmap__find(keys, key.a, key.b))
			free(file->path);
		else
			files->v[nr++] = *file;
		ret = ret ?: all ? hashmap__add(all, key.a, key.b, 1) : 0;
	}
	files->nr = nr;
	return ret;
}

int tree__expire(struct tree *tree, struct error *err)
{
	tree_files__exit(&tree->expired);
	hashmap__clear(&tree->before);
	/* All dates are read before any is changed, since hard links share theirs. */
	if (tree__scan(tree, &tree->expired) ||
	    keep_unknown(&tree->expired, &tree->current, &tree->before)) {
		tree_files__exit(&tree->expired);
		return error__nomem(err);
	}
	/* A file that resists, as another user's does, is no output of this build. */
	vec__for_each(&tree->expired, file) {
		if (file->is_cargos)
			rename(file->path, path__format("%s" SET_ASIDE, file->path).str);
		else
			set_date(file->path, long_ago);
	}
	return 0;
}

/* Returns whether the file is still the one that was expired. */
static bool tree_file__restore(const struct tree_file *file)
{
	struct path aside = path__format("%s" SET_ASIDE, file->path);
	struct stat st;

	if (lstat(file->path, &st))
		return file->is_cargos && !rename(aside.str, file->path);
	if (file->is_cargos)
		unlink(aside.str);
	else if (nanoseconds(st.st_mtim) == nanoseconds(long_ago))
		return !set_date(file->path, file->mtime);
	return nanoseconds(st.st_mtim) == nanoseconds(file->mtime);
}

void tree__restore(struct tree *tree)
{
	size_t nr = 0;

	vec__for_each(&tree->expired, file) {
		if (tree_file__restore(file))
			tree->expired.v[nr++] = *file;
		else
			free(file->path);
	}
	tree->expired.nr = nr;
}

int tree__find_written(struct tree *tree, struct tree_files *written, struct error *err)
{
	int ret = tree__scan(tree, written) ?: keep_unknown(written, &tree->before, NULL);

	vec__for_each(written, file) {
		struct hashmap_entry key = tree_file__key(file);

		ret = ret ?: hashmap__add(&tree->current, key.a, key.b, 1);
	}
	return ret ? error__nomem(err) : 0;
}

void tree_file__discard(const struct tree_file *file)
{
	if (file->is_cargos)
		unlink(file->path);
	else
		set_date(file->path, long_ago);
}

void tree_files__exit(struct tree_files *files)
{
	vec__for_each(files, file)
		free(file->path);
	vec__exit(files);
}

void tree__exit(struct tree *tree)
{
	texts__exit(&tree->roots);
	hashmap__exit(&tree->current);
	hashmap__exit(&tree->before);
	tree_files__exit(&tree->expired);
}
