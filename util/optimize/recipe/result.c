// SPDX-License-Identifier: GPL-2.0
/* Reads, checks and replaces the files in a result's folder. */
#include <fcntl.h>
#include <libgen.h>
#undef basename
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/optimize/recipe/result.h"
#include "util/toolchain/bolt.h"

/*
 * A new result is copied into the subfolder STAGED. Renaming that to PENDING is the one step that
 * replaces the result: readers use PENDING for as long as it exists. Its files are then copied up
 * one by one, and it is removed. The next writer finishes what a killed one left.
 */
#define STAGED ".staged"
#define PENDING ".pending"

/* The type of the file @path itself, as S_IFREG or S_IFLNK; 0 if there is none. */
static mode_t file_type(const char *path)
{
	struct stat st;

	return lstat(path, &st) ? 0 : st.st_mode & S_IFMT;
}

struct path result__path(const char *folder, const char *name)
{
	struct path pending = path__format("%s/" PENDING, folder);

	return path__format("%s/%s", file_type(pending.str) == S_IFDIR ? pending.str : folder,
			    name);
}

static int check_regular(const char *path, struct error *err)
{
	mode_t type = file_type(path);

	if (!type)
		return error__errno(err, "%s: %m", path);
	if (type != S_IFREG)
		return error__set(err, -EINVAL, "%s is %s", path,
				  type == S_IFLNK ? "a symbolic link, which a result may not hold" :
						    "not a regular file");
	return 0;
}

static int result__read_file(struct result *result, const char *path, struct error *err)
{
	int ret = check_regular(path, err);
	size_t size;
	char *text;

	if (ret) {
		error__append(err,
			      "; run 'perf autofdo optimize' first, or name its folder with -i");
		return ret;
	}
	ret = file__read(path, MANIFEST_MAX_BYTES, &text, &size, err);
	if (ret)
		return ret;
	ret = result__parse(result, path, text, size, err);
	free(text);
	return ret;
}

int result__read(struct result *result, const char *folder, struct error *err)
{
	return result__read_file(result, result__path(folder, MANIFEST).str, err);
}

/* A checkout may have changed the line ends of the text files. */
static int checksum_file(const char *folder, const char *name, u32 *checksum, struct error *err)
{
	bool is_text = word__matches(name, WORDS("*" ORDER_SUFFIX, "*" BLOCKS_SUFFIX,
						 "*" BOLT_SUFFIX, "*" LINES_SUFFIX, MEASUREMENT));
	struct path path = result__path(folder, name);

	return check_regular(path.str, err) ?: path__checksum(path.str, is_text, checksum, err);
}

/* The files beside the manifest in @folder. A result that was never raced has no measurement. */
static void result__list_all(const struct result *result, const char *folder, struct texts *names)
{
	result__list_files(result, names);
	if (file_type(result__path(folder, MEASUREMENT).str))
		texts__add(names, MEASUREMENT);
}

int result__write(struct result *result, const char *folder, struct error *err)
{
	struct path path = path__format("%s/" MANIFEST, folder);
	struct texts names = {};
	struct output out;
	int ret = 0;

	result__forget_files(result);
	result__list_all(result, folder, &names);
	for (size_t i = 0; !ret && i < names.nr; i++) {
		struct result_file *file = vec__add(&result->files);

		file->name = xstrdup(names.v[i]);
		ret = checksum_file(folder, file->name, &file->checksum, err);
	}
	texts__exit(&names);
	if (!ret)
		ret = output__open(&out, path.str, err);
	if (ret)
		return ret;
	result__print(result, out.fp);
	return output__commit(&out, err);
}

const char *result__find_changed(const struct result *result, const char *folder)
{
	vec__for_each(&result->files, file) {
		u32 checksum;

		/* The measurement is only a report, which the user may delete. */
		if (!checksum_file(folder, file->name, &checksum, NULL) &&
		    checksum != file->checksum)
			return file->name;
	}
	return NULL;
}

bool result__warn_of_changes(const struct result *result, const char *folder,
			     struct messages *messages)
{
	const char *changed = result__find_changed(result, folder);

	if (changed)
		messages__warn(
			messages,
			"%s/%s is not the file that was measured, so the gain is unknown; %s",
			folder, changed, RESTORE_RESULT);
	return changed;
}

/* Some compilers crash on a damaged profile, and others ignore it. */
static int check_profile(const struct result_profile *listed, const char *path, struct error *err)
{
	enum profile_format format, wanted = toolchain__release(&listed->toolchain)->format;
	struct profile profile = {};
	int ret = wanted ? profile__read_counted(&profile, path, &format, err) : 0;

	profile__exit(&profile);
	if (!ret && wanted && format != wanted &&
	    (profile_format__is_gcov(format) || profile_format__is_gcov(wanted)))
		return error__set(err, -EBADMSG, "%s (%s) is not for %s %s", path,
				  profile_format__describe(format),
				  compiler__name(listed->toolchain.compiler),
				  listed->toolchain.version);
	return ret;
}

/* The checksum of the manifest as we would print it, without the lines of ->files. */
static u32 result__checksum(const struct result *result)
{
	struct result copy = *result;
	char *text;
	size_t size;
	FILE *fp = open_memstream(&text, &size);
	u32 checksum;

	if (!fp)
		xmalloc_failed(BUFSIZ);
	copy.files.nr = 0;
	result__print(&copy, fp);
	fclose(fp);
	checksum = crc32(0, (const u8 *)text, size);
	free(text);
	return checksum;
}

bool result__lacks_bolt(const struct result *result)
{
	return result->layout && result->layout->layout == LAYOUT_BOLT && !*bolt__find().str;
}

int result__stamp(const struct result *result, const char *folder, u32 *stamp, struct error *err)
{
	struct texts names = {};
	int ret = 0;

	*stamp = result->variant ? result__checksum(result) + result__lacks_bolt(result) : 0;
	result__list_files(result, &names);
	for (size_t i = 0; !ret && i < names.nr; i++) {
		u32 checksum = 0;

		ret = checksum_file(folder, names.v[i], &checksum, err);
		*stamp = crc32(*stamp, (const u8 *)&checksum, sizeof(checksum));
	}
	for (size_t i = 0; !ret && i < result->profiles.nr; i++)
		ret = check_profile(&result->profiles.v[i],
				    result__path(folder, result->profiles.v[i].name).str, err);
	texts__exit(&names);
	if (ret)
		error__append(err, "; " RESTORE_RESULT);
	return ret;
}

int result__save(struct result *result, const char *folder, u32 *stamp, struct error *err)
{
	return result__write(result, folder, err) ?: result__stamp(result, folder, stamp, err);
}

static bool is_foreign_manifest(const char *path)
{
	char *text;
	bool is_foreign;

	if (file_type(path) != S_IFREG)
		return file_type(path);
	text = file__read_text("%s", path);
	is_foreign = text && !strstr(text, MANIFEST_MAGIC);
	free(text);
	return is_foreign;
}

int result__check_folder(const char *folder, struct error *err)
{
	struct path nearest = path__format("%s", folder);
	const char *existing = nearest.str;

	/* The default folder may have come with a checkout, and lead anywhere. */
	if (file_type(folder) == S_IFLNK)
		return error__set(err, -ELOOP,
				  "%s is a symbolic link; to write where it leads, give -o %s/",
				  folder, folder);
	if (is_foreign_manifest(path__format("%s/" MANIFEST, folder).str))
		return error__set(err, -EEXIST,
				  "%s/" MANIFEST
				  " is not a file of ours; name another folder with -o",
				  folder);
	while (!path__exists(existing) && errno == ENOENT && strcmp(existing, "."))
		existing = dirname((char *)existing);
	if (!*folder || access(path__format("%s/.", existing).str, W_OK | X_OK))
		return error__set(err, *folder ? error__last() : -ENOENT,
				  "cannot write to the folder '%s': %m; name another with -o",
				  folder);
	return 0;
}

/* Remove a subfolder of ours. A link or a file of that name is removed itself. */
static void remove_subfolder(const char *folder, const char *name)
{
	path__remove_folder(path__format("%s/%s", folder, name).str);
}

/* Make @to/@name a copy of that file in PENDING. A link in its place is replaced, not followed. */
static int install_file(const char *to, const char *name, struct error *err)
{
	struct path from = path__format("%s/" PENDING "/%s", to, name);
	struct path temp = path__format("%s/" STAGED "/%s", to, name);
	int ret = check_regular(from.str, err);

	/* A hard link needs no space, but not every file system has them. */
	if (!ret && link(from.str, temp.str))
		ret = path__copy(from.str, temp.str, err);
	if (!ret && rename(temp.str, path__format("%s/%s", to, name).str))
		ret = error__errno(err, "cannot replace %s/%s: %m", to, name);
	return ret;
}

static int make_staged(const char *to, struct error *err)
{
	remove_subfolder(to, STAGED);
	if (mkdir(path__format("%s/" STAGED, to).str, ACCESSPERMS))
		return error__errno(err, "cannot write to the folder %s: %m", to);
	return 0;
}

/* Replace the files in @to by those of @pending, the result in its subfolder PENDING. */
static int result__install(const struct result *pending, const char *to, struct error *err)
{
	struct texts names = {}, old_names = {};
	struct result old = {};
	int ret = make_staged(to, err);

	/* Whatever can be read of a damaged manifest still names our own files. */
	result__read_file(&old, path__format("%s/" MANIFEST, to).str, NULL);
	result__list_files(&old, &old_names);
	texts__add(&old_names, MEASUREMENT);
	result__list_all(pending, to, &names);
	texts__add(&names, MANIFEST);
	vec__for_each(&old_names, name)
		if (!ret && !texts__has(&names, *name))
			unlink(path__format("%s/%s", to, *name).str);
	for (size_t i = 0; !ret && i < names.nr; i++)
		ret = install_file(to, names.v[i], err);
	remove_subfolder(to, STAGED);
	if (!ret && rename(path__format("%s/" PENDING, to).str, path__format("%s/" STAGED, to).str))
		ret = error__errno(err, "cannot remove %s/" PENDING ": %m", to);
	remove_subfolder(to, STAGED);
	texts__exit(&old_names);
	texts__exit(&names);
	result__exit(&old);
	return ret;
}

/* Finish what a killed writer left in @to. Anything else of the name PENDING is removed. */
static int finish_pending(const char *to, struct error *err)
{
	struct result pending = {};
	u32 stamp;
	int ret = 0;

	if (file_type(path__format("%s/" PENDING, to).str) == S_IFDIR &&
	    !result__read(&pending, to, NULL) && !result__stamp(&pending, to, &stamp, NULL))
		ret = result__install(&pending, to, err);
	else
		remove_subfolder(to, PENDING);
	result__exit(&pending);
	return ret;
}

/* Copy @result from the folder @from into the subfolder PENDING of @to, whole or not at all. */
static int result__make_pending(struct result *result, const char *from, const char *to,
				struct error *err)
{
	struct path staged = path__format("%s/" STAGED, to);
	struct texts names = {};
	int ret = make_staged(to, err);

	result__list_all(result, from, &names);
	for (size_t i = 0; !ret && i < names.nr; i++) {
		struct path path = path__format("%s/%s", to, names.v[i]);

		if (file_type(path.str) == S_IFDIR)
			ret = error__set(err, -EISDIR, "%s is a folder; move it away", path.str);
		else
			ret = path__copy(result__path(from, names.v[i]).str,
					 path__format("%s/%s", staged.str, names.v[i]).str, err);
	}
	if (!ret)
		ret = result__write(result, staged.str, err);
	if (!ret && rename(staged.str, path__format("%s/" PENDING, to).str))
		ret = error__errno(err, "cannot write to the folder %s: %m", to);
	remove_subfolder(to, STAGED);
	texts__exit(&names);
	return ret;
}

int result__publish(const char *from, const char *to, struct error *err)
{
	struct result result = {};
	int ret = result__read(&result, from, err);

	if (!ret)
		ret = result__check_folder(to, err) ?: path__make_folder(to, err);
	if (!ret)
		ret = finish_pending(to, err) ?: result__make_pending(&result, from, to, err);
	if (!ret)
		ret = result__install(&result, to, err);
	result__exit(&result);
	return ret;
}
