// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <libdeflate.h>
#include <zlib.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/path.h"

#define OPEN_FOLDERS 16
#define LIST_MAX_BYTES (1 << 30)

struct path path__format(const char *fmt, ...)
{
	struct path path;
	va_list args;

	va_start(args, fmt);
	if (vsnprintf(path.str, sizeof(path.str), fmt, args) >= PATH_MAX)
		path.str[0] = '\0';
	va_end(args);
	return path;
}

struct path path__absolute(const char *path)
{
	const char *name = basename(path);
	struct path folder;

	if (!realpath(path__format("%.*s.", (int)(name - path), path).str, folder.str))
		return path__format("%s", path);
	return path__format("%s/%s", folder.str[1] ? folder.str : "", name);
}

const char *path__below(const char *path, const char *folder)
{
	size_t length = strcmp(folder, "/") ? strlen(folder) : 0;

	return !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1 : NULL;
}

bool path__exists(const char *path)
{
	return !access(path, F_OK);
}

static int copy_contents(int from, int to)
{
	struct stat st;
	ssize_t done;

	while ((done = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, INT_MAX))) > 0)
		;
	if (done || fstat(from, &st) || fchmod(to, st.st_mode & ACCESSPERMS) ||
	    futimens(to, (struct timespec[]){ st.st_atim, st.st_mtim }))
		return error__last();
	return 0;
}

int path__copy(const char *from, const char *to, struct error *err)
{
	int ret, fd = file__open_regular(from, err);
	struct output out;

	if (fd < 0)
		return fd;
	ret = output__open(&out, to, err);
	if (!ret) {
		ret = copy_contents(fd, fileno(out.fp));
		if (ret)
			output__abort(&out);
		ret = ret ? output__failed(to, ret, err) : output__commit(&out, err);
	}
	close(fd);
	return ret;
}

int path__clone(const char *from, const char *to, struct error *err)
{
	int ret, out, fd = file__open_regular(from, err);
	struct stat st;

	if (fd < 0)
		return fd;
	out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ret = out < 0 ? error__last() : copy_contents(fd, out);
	if (!ret && !geteuid() && !fstat(fd, &st) && fchown(out, st.st_uid, st.st_gid) &&
	    errno != EINVAL)
		ret = error__last();
	if (out >= 0)
		close(out);
	close(fd);
	return ret ? output__failed(to, ret, err) : 0;
}

int path__write_list(const char *path, const struct texts *list, struct error *err)
{
	struct output out;
	int ret = output__open(&out, path, err);

	if (ret)
		return ret;
	vec__for_each(list, text)
		fwrite(*text, strlen(*text) + 1, 1, out.fp);
	return output__commit(&out, err);
}

bool path__read_list(const char *path, struct texts *list)
{
	size_t size;
	char *data;

	if (file__read(path, LIST_MAX_BYTES, &data, &size, NULL))
		return false;
	for (const char *at = data; at < data + size; at += strlen(at) + 1)
		vec__push(list, xstrdup(at));
	free(data);
	return true;
}

bool path__go_up(struct path *path)
{
	char *slash = strrchr(path->str, '/');

	if (!slash || !path->str[1])
		return false;
	slash[slash == path->str] = '\0';
	return true;
}

int path__make_folder(const char *path, struct error *err)
{
	struct path part = path__format("%s/", path);

	for (char *slash = part.str; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(part.str, ACCESSPERMS) && errno != EEXIST)
			return error__errno(err, "cannot make the folder %s: %m", part.str);
	}
	return 0;
}

static int remove_entry(const char *path, const struct stat *st __maybe_unused,
			int kind __maybe_unused, struct FTW *walk __maybe_unused)
{
	remove(path);
	return 0;
}

void path__remove_folder(const char *path)
{
	nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

int path__checksum(const char *path, bool text, u32 *crc, struct error *err)
{
	int ret, fd = file__open_regular(path, err);
	u8 block[1 << 16];
	ssize_t got;

	if (fd < 0)
		return fd;
	*crc = 0;
	while ((got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0) {
		size_t kept = 0;

		for (ssize_t i = 0; i < got; i++)
			if (!text || block[i] != '\r')
				block[kept++] = block[i];
		*crc = crc32(*crc, block, kept);
	}
	ret = got ? error__errno(err, "%s: %m", path) : 0;
	close(fd);
	return ret;
}

u64 digest__of_bytes(const void *data, size_t size)
{
	return (u64)(size + 1) << 32 | libdeflate_crc32(0, data, size);
}

u64 digest__of_file(const char *path)
{
	int fd = file__open_regular(path, NULL);
	u8 block[1 << 16];
	u64 size = 0;
	ssize_t got;
	u32 crc = 0;

	if (fd < 0)
		return 0;
	for (; (got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0; size += got)
		crc = libdeflate_crc32(crc, block, got);
	close(fd);
	return got ? 0 : (size + 1) << 32 | crc;
}
