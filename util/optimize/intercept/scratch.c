// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/words.h"
#include "util/optimize/intercept/protocol.h"
#include "util/optimize/intercept/scratch.h"

#define TEMP_NAME "perf-autofdo.XXXXXX"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+"
/* The names of our own files take the rest of SESSION_PATH_MAX. */
#define LONGEST_PARENT (SESSION_PATH_MAX - 64)

/* The libraries' files, inside our program. */
extern const char preload_start[], preload_end[], audit_start[], audit_end[];

static const char go_shim[] =
	"#!/bin/sh\n"
	"PATH=$(printf %s \"$PATH\" | sed \"s|${0%/go}:||g\") exec go \"$@\"\n";

struct path find_on_path(const char *name, const char *but)
{
	char *folders = xstrdup(getenv("PATH") ?: "");
	struct path path, real;
	bool found = false;
	struct stat st;

	for (char *rest = folders; !found && rest;) {
		const char *folder = strsep(&rest, ":");

		path = path__format("%s/%s", *folder ? folder : ".", name);
		found = !stat(path.str, &st) && S_ISREG(st.st_mode) && !access(path.str, X_OK) &&
			realpath(path.str, real.str) && strcmp(real.str, but) != 0;
	}
	free(folders);
	return found ? path : (struct path){};
}

static struct path cache_folder(const char *root)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	u64 id = digest__of_bytes(root, strlen(root));

	if (cache && *cache == '/')
		return path__format("%s/perf-autofdo/%" PRIx64, cache, id);
	return path__format("%s/.cache/perf-autofdo/%" PRIx64, home ?: "/dev/null", id);
}

static bool scratch__try_temp(struct scratch *scratch, const char *parent)
{
	struct statvfs fs;
	struct path real;

	if (!parent || !realpath(parent, real.str) ||
	    real.str[strspn(real.str, PLAIN_CHARACTERS)] || strlen(real.str) > LONGEST_PARENT ||
	    statvfs(real.str, &fs) || fs.f_flag & ST_NOEXEC)
		return false;
	real = path__format("%s/" TEMP_NAME, real.str);
	if (!mkdtemp(real.str))
		return false;
	scratch->temp = real;
	/* Root's commands may go on as another user, as a database server's do. */
	return geteuid() || !chmod(real.str, 0711);
}

static int scratch__write(const struct scratch *scratch, const char *name, const char *start,
			  const char *end, struct error *err)
{
	struct path path = path__format("%s/%s", scratch->temp.str, name);
	int ret = 0, fd = open(path.str, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);

	errno = fd < 0 ? errno : ENOSPC;
	if (fd < 0 || fchmod(fd, 0755) || write(fd, start, end - start) != end - start)
		ret = error__errno(err, "cannot write %s: %m; set TMPDIR to another folder",
				   path.str);
	if (fd >= 0)
		close(fd);
	return ret;
}

static int scratch__fill_temp(const struct scratch *scratch, struct error *err)
{
	struct path program;
	int ret;

	if (!realpath("/proc/self/exe", program.str) ||
	    symlink(program.str, path__format("%s/" SCRATCH_SELF, scratch->temp.str).str))
		return error__errno(err, "cannot find our own program through /proc: %m");
	ret = scratch__write(scratch, SCRATCH_PRELOAD, preload_start, preload_end, err);
	if (!ret)
		ret = scratch__write(scratch, SCRATCH_AUDIT, audit_start, audit_end, err);
	if (ret || !*find_on_path("go", "").str)
		return ret;
	mkdir(path__format("%s/" SCRATCH_GO_SHIM, scratch->temp.str).str, 0755);
	return scratch__write(scratch, SCRATCH_GO_SHIM "/go", go_shim, go_shim + strlen(go_shim),
			      err);
}

/* A link in the cache names the temporary folder, so that the next run removes it after a kill. */
static void scratch__forget_temp(const struct scratch *scratch)
{
	struct path link = path__format("%s/temp", scratch->cache.str), temp = {};
	struct stat st;

	if (readlink(link.str, temp.str, sizeof(temp.str) - 1) > 0 &&
	    word__matches(temp.str, WORDS("/*/perf-autofdo.??????")) && !lstat(temp.str, &st) &&
	    st.st_uid == geteuid())
		path__remove_folder(temp.str);
	unlink(link.str);
}

int scratch__init(struct scratch *scratch, struct error *err)
{
	bool has_cache;

	*scratch = (struct scratch){ .lock_fd = open(".", O_RDONLY | O_CLOEXEC) };
	if (!getcwd(scratch->root.str, sizeof(scratch->root.str)))
		return error__errno(err, "the current folder: %m");
	if (flock(scratch->lock_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error__set(
			err, -EBUSY,
			"another 'perf autofdo optimize' or 'build' is running in %s; wait for it",
			scratch->root.str);
	scratch->cache = cache_folder(scratch->root.str);
	has_cache = !path__make_folder(scratch->cache.str, NULL) &&
		    !chmod(scratch->cache.str, 0700);
	scratch__forget_temp(scratch);
	if (!scratch__try_temp(scratch, getenv("TMPDIR")) && !scratch__try_temp(scratch, "/tmp") &&
	    !scratch__try_temp(scratch, scratch->cache.str))
		return error__set(
			err, -EACCES,
			"found no temporary folder; set TMPDIR to one that you can write to and run programs from, with no space in its path");
	if (!has_cache ||
	    symlink(scratch->temp.str, path__format("%s/temp", scratch->cache.str).str)) {
		scratch->cache = path__format("%s/cache", scratch->temp.str);
		mkdir(scratch->cache.str, 0700);
	}
	return scratch__fill_temp(scratch, err);
}

void scratch__exit(struct scratch *scratch)
{
	if (*scratch->temp.str) {
		path__remove_folder(scratch->temp.str);
		scratch__forget_temp(scratch);
	}
	if (scratch->lock_fd >= 0)
		close(scratch->lock_fd);
}
