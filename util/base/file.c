// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include "util/base/file.h"
#include "util/base/vec.h"

#define READ_CHUNK 4096
#define TEXT_LIMIT (256 << 20)

int file__open_regular(const char *path, struct error *err)
{
	struct stat st;
	int fd;

	/* Look first, since opening a device can have effects; then again, for a swapped path. */
	if (stat(path, &st))
		return error__errno(err, "%s: %m", path);
	if (S_ISREG(st.st_mode)) {
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd < 0)
			return error__errno(err, "%s: %m", path);
		if (!fstat(fd, &st) && S_ISREG(st.st_mode))
			return fd;
		close(fd);
	}
	return error__set(err, -EINVAL, "%s: not a regular file", path);
}

static int read_all(int fd, size_t limit, char **data, size_t *size)
{
	VEC(char) buf = {};
	size_t room = READ_CHUNK;
	struct stat st;
	ssize_t got;
	int ret;

	if (!fstat(fd, &st) && S_ISREG(st.st_mode)) {
		if ((size_t)st.st_size > limit)
			return -EFBIG;
		room += st.st_size;
	}
	for (;;) {
		vec__reserve(&buf, room);
		got = TEMP_FAILURE_RETRY(read(fd, buf.v + buf.nr, buf.cap - buf.nr - 1));
		if (!got) {
			buf.v[buf.nr] = '\0';
			*data = buf.v;
			*size = buf.nr;
			return 0;
		}
		if (got < 0 || (size_t)got > limit - buf.nr) {
			ret = got < 0 ? error__last() : -EFBIG;
			break;
		}
		buf.nr += got;
		room = 2;
	}
	vec__exit(&buf);
	return ret;
}

int file__read(const char *path, size_t limit, char **data, size_t *size, struct error *err)
{
	int ret, fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error__errno(err, "%s: %m", path);
	ret = read_all(fd, limit, data, size);
	close(fd);
	if (ret == -EFBIG)
		return error__set(err, ret, "%s: larger than the limit of %zu bytes", path, limit);
	return ret ? error__set(err, ret, "%s: %m", path) : 0;
}

static const char *root_from(const char *variable, const char *usual)
{
	const char *path = getenv(variable);

	return path && *path ? path : usual;
}

const char *sysfs__root(void)
{
	return root_from("SYSFS_PATH", "/sys");
}

const char *procfs__root(void)
{
	return root_from("PROCFS_PATH", "/proc");
}

char *file__read_text(const char *fmt, ...)
{
	char path[PATH_MAX], *text;
	va_list args;
	size_t size;
	int ret;

	va_start(args, fmt);
	ret = vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	ret = ret >= PATH_MAX ? -ENAMETOOLONG : file__read(path, TEXT_LIMIT, &text, &size, NULL);
	if (ret) {
		errno = -ret;
		return NULL;
	}
	while (size && isspace((unsigned char)text[size - 1]))
		text[--size] = '\0';
	return text;
}
