// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>
#include "util/perfdata/input.h"

/* Small enough to stay in the cache while its records are copied out. */
#define READ_SIZE (128 * 1024)

int input__open(struct input *in, const char *path, struct error *err)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat st;
	int fd;

	if (is_stdin && isatty(STDIN_FILENO))
		return error__set(err, -EINVAL,
				  "standard input is a terminal; pipe a recording into it");
	fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		int ret = error__errno(err, "cannot open %s: %m", path);

		if (ret == -ENOENT)
			error__append(
				err,
				"; make it with 'perf autofdo record', or name another with -i");
		else if (ret == -EACCES)
			error__append(err,
				      "; a recording is readable only by the user who made it");
		return ret;
	}
	if (!fstat(fd, &st) && S_ISREG(st.st_mode))
		in->size = st.st_size;
	in->file = xnonnull(gzdopen(fd, "r"));
	in->path = xstrdup(input__name(path));
	vec__reserve(&in->window, READ_SIZE);
	return 0;
}

void input__close(struct input *in)
{
	if (in->file)
		gzclose(in->file);
	free(in->path);
	vec__exit(&in->window);
	*in = (struct input){};
}

static int input__read(struct input *in, struct error *err)
{
	int got, code;

	vec__reserve(&in->window, READ_SIZE);
	got = gzread(in->file, in->window.v + in->window.nr, READ_SIZE);
	if (got < 0) {
		gzerror(in->file, &code);
		if (code == Z_ERRNO)
			return error__errno(err, "cannot read %s: %m", in->path);
		return error__set(err, -EBADMSG, "%s: the gzip data is damaged; copy it again",
				  in->path);
	}
	in->window.nr += got;
	in->ended = !got;
	return 0;
}

int input__fill(struct input *in, u64 size, struct error *err)
{
	int ret = 0;

	if (size <= input__left(in))
		return 0;
	if (size > INPUT_MAX_WINDOW)
		return error__set(
			err, -EFBIG,
			"%s: a header section is over the limit of %d MiB, so the file is damaged; record it again",
			in->path, INPUT_MAX_WINDOW >> 20);

	memmove(in->window.v, input__data(in), input__left(in));
	in->window.nr -= in->pos;
	in->base += in->pos;
	in->pos = 0;
	while (!ret && !in->ended && in->window.nr < size)
		ret = input__read(in, err);
	return ret;
}

int input__seek(struct input *in, u64 offset, struct error *err)
{
	if (offset < in->base) {
		if (!in->size || gzseek(in->file, offset, SEEK_SET) < 0)
			return error__set(
				err, -ESPIPE,
				"%s: this recording cannot be read from a pipe; save it and name the file with -i",
				in->path);
		in->base = offset;
		in->window.nr = 0;
		in->ended = false;
	}
	while (offset - in->base > in->window.nr && !in->ended) {
		int ret;

		in->base += in->window.nr;
		in->window.nr = in->pos = 0;
		ret = input__read(in, err);
		if (ret)
			return ret;
	}
	in->pos = offset - in->base < in->window.nr ? offset - in->base : in->window.nr;
	return 0;
}
