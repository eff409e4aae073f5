// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "util/base/output.h"
#include "util/base/xalloc.h"

static int (*delegate)(const char *name, const void *data, size_t size, struct error *err);

void output__delegate(int (*write)(const char *name, const void *data, size_t size,
				   struct error *err))
{
	delegate = write;
}

int output__failed(const char *name, int code, struct error *err)
{
	const char *way_out = "name another file";

	if (code == -ENOSPC || code == -EDQUOT)
		way_out = "free some space, or name a file on another disk";
	else if (code == -EFBIG)
		way_out = "raise the file size limit (ulimit -f)";
	else if (code == -EACCES || code == -EROFS || code == -EPERM)
		way_out = "name a file in a folder that you can write to";
	else if (code == -ENOENT)
		way_out = "create its folder first";
	else if (code == -EMFILE)
		way_out = "raise the limit on open files (ulimit -n)";
	return error__set(err, code, "cannot write %s: %m; %s", name, way_out);
}

/* Not mkstemp(): the umask, not 0600, decides who may read a profile. */
static int output__create_temp(struct output *out)
{
	const char *base = basename(out->target);

	for (unsigned int i = 0;; i++) {
		char *temp;
		int fd;

		temp = xasprintf("%.*s.%.200s.%d.%u.tmp", (int)(base - out->target), out->target,
				 base, gettid(), i);
		fd = open(temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (fd >= 0) {
			out->temp = temp;
			return fd;
		}
		free(temp);
		if (errno != EEXIST)
			return -1;
	}
}

static int output__open_fd(struct output *out)
{
	struct stat st;
	int fd;

	if (!strcmp(out->name, "-"))
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	if (stat(out->name, &st)) {
		out->target = xstrdup(out->name);
		return output__create_temp(out);
	}
	if (!S_ISREG(st.st_mode))
		return open(out->name, O_WRONLY | O_CLOEXEC);

	out->target = realpath(out->name, NULL);
	fd = out->target ? output__create_temp(out) : -1;
	if (fd >= 0)
		fchmod(fd, st.st_mode & 0777);
	return fd;
}

int output__open(struct output *out, const char *name, struct error *err)
{
	int fd, ret;

	*out = (struct output){ .name = name };
	if (delegate && strcmp(name, "-")) {
		out->fp = xopen_memstream(&out->data, &out->size);
		out->in_memory = true;
		return 0;
	}
	fd = output__open_fd(out);
	if (fd >= 0)
		out->fp = fdopen(fd, "w");
	if (out->fp)
		return 0;

	ret = error__last();
	if (fd >= 0)
		close(fd);
	output__abort(out);
	return output__failed(name, ret, err);
}

int output__commit(struct output *out, struct error *err)
{
	int ret = 0;

	if (out->in_memory) {
		xclose_memstream(out->fp);
		out->fp = NULL;
		ret = delegate(out->name, out->data, out->size, err);
		output__abort(out);
		return ret;
	}
	if (fflush(out->fp) || ferror(out->fp))
		ret = error__last();
	if (fclose(out->fp) && !ret)
		ret = error__last();
	out->fp = NULL;
	if (!ret && out->temp && rename(out->temp, out->target))
		ret = error__last();
	if (!ret) {
		free(out->temp);
		out->temp = NULL;
	}
	output__abort(out);
	return ret ? output__failed(out->name, ret, err) : 0;
}

void output__abort(struct output *out)
{
	if (out->fp)
		fclose(out->fp);
	if (out->temp)
		unlink(out->temp);
	free(out->temp);
	free(out->target);
	free(out->data);
	*out = (struct output){ .name = out->name };
}

int output__write_text(const char *name, const char *text, struct error *err)
{
	struct output out;
	int ret = output__open(&out, name, err);

	if (ret)
		return ret;
	fputs(text, out.fp);
	return output__commit(&out, err);
}
